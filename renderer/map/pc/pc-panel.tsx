// One PC: the state to show for it, its panel beside the map,
// and what an admin can do to it.
import { X } from 'lucide-react';
import { useEffect, type ReactNode } from 'react';
import type { PcSummary } from '../../../core/api/contract/calls.ts';
import { useCall } from '../../api/client.ts';
import { useLive, useLiveFigures } from '../../api/live.ts';
import { formatBytes, formatPercent, formatRate } from '../../i18n/format.ts';
import { problemText, t } from '../../i18n/index.ts';
import { Button } from '../../parts/controls.tsx';
import { Facts, Notice } from '../../parts/display.tsx';
import { formatGigabytes } from '../../i18n/gigabytes.ts';
import { Experiments } from '../demo.tsx';
import { PcAdmin } from './pc-admin.tsx';
import { activityOf, pcState, resumptionOf } from './pc-state.ts';
import { resumeSentence } from './resume-text.ts';
import { useSelection } from '../tiles/selection.ts';

/** In words and figures, what the tile shows as shapes. */
function PcFigures({ pc }: { pc: PcSummary }): ReactNode {
  const activity = useLiveFigures((figures) => activityOf(figures.activity, pc.id));
  const vitals = useLiveFigures((figures) => (pc.online ? figures.vitals[pc.id] : undefined));
  const ours = useLive(({ session }) => session.version);
  const tasks = activity?.slots.filter((slot) => slot !== null) ?? [];
  const reduces = tasks.filter(({ kind }) => kind === 'reduce').length;
  const state = pcState(pc, activity);
  const resumes = resumptionOf(pc, state);
  const facts: [string, string][] = [[t('job.state'), t(`pcState.${state}`)]];
  if (pc.online)
    facts.push([
      t('pc.slots'),
      t('pc.slotUse', { maps: tasks.length - reduces, reduces, free: Math.max(0, pc.slots - tasks.length) }),
    ]);
  if (vitals) {
    facts.push(
      [t('pc.cpu'), formatPercent(vitals.cpu)],
      [t('pc.disk'), t('pc.diskFree', { free: formatBytes(vitals.diskFreeBytes) })],
      [t('pc.holds'), `${t('count.chunks', { count: vitals.chunks })} · ${formatBytes(vitals.storedBytes)}`],
      [
        t('pc.sending'),
        formatRate(vitals.sending.reduce((sum, { bytesPerSecond }) => sum + bytesPerSecond, 0)),
      ],
    );
  }
  // A PC of an older version does not report its cap.
  if (pc.diskCapBytes !== undefined)
    facts.push([
      t('pc.cap'),
      pc.diskCapBytes === null ? t('settings.noLimit') : formatGigabytes(pc.diskCapBytes),
    ]);
  return (
    <>
      {resumes && <Notice tone="plain">{resumeSentence(pc.name, resumes)}</Notice>}
      {activity?.benched && <Notice tone="warn">{problemText(activity.benched)}</Notice>}
      {!pc.compatible && <Notice tone="warn">{t('pc.updateText', { theirs: pc.version, ours })}</Notice>}
      <Facts facts={facts} />
    </>
  );
}

function DrainNotice({ pc }: { pc: string }): ReactNode {
  const { data } = useCall('drainProgress', { pc }, { refreshInterval: 1000 });
  if (!data) return null;
  if (data.done) return <Notice tone="good">{t('admin.drained')}</Notice>;
  if (data.waiting) return <Notice tone="warn">{problemText(data.waiting)}</Notice>;
  return (
    <Notice tone="busy">
      {t('admin.draining', {
        chunks: t('count.chunks', { count: data.chunksLeft }),
        size: formatBytes(data.bytesLeft),
      })}
    </Notice>
  );
}

function close(): void {
  document.querySelector<HTMLElement>('.tile[aria-pressed=true]')?.focus();
  useSelection.setState({ pc: null });
}

/** Esc first leaves whatever is open inside the panel, or over it. */
function closeOnEscape({ key, defaultPrevented }: KeyboardEvent): void {
  if (key === 'Escape' && !defaultPrevented && !document.querySelector('dialog[open]')) close();
}

export function PcPanel({ pc }: { pc: PcSummary }): ReactNode {
  const admin = useLive(({ session }) => session.admin);
  useEffect(() => {
    addEventListener('keydown', closeOnEscape);
    return () => removeEventListener('keydown', closeOnEscape);
  }, []);
  return (
    <section className="card" aria-label={pc.name}>
      <header className="row">
        <div className="grow">
          <h2 className="clip">{pc.name}</h2>
          <small>LabReduce {pc.version}</small>
        </div>
        <Button look="quiet" icon={X} aria-label={t('common.close')} act={close} />
      </header>
      <Experiments pc={pc.id} />
      {pc.draining && <DrainNotice pc={pc.id} />}
      <PcFigures pc={pc} />
      {admin && <PcAdmin pc={pc} />}
    </section>
  );
}
