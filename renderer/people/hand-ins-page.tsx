import { Code, FileCheck, Inbox, X } from 'lucide-react';
import { useEffect, useState, type ReactNode } from 'react';
import { Link } from 'wouter';
import { create } from 'zustand';
import type { DatasetSummary } from '../../core/api/contract/calls.ts';
import type { HandIn } from '../../core/api/contract/hand-in-calls.ts';
import { Refused, useScan } from '../api/client.ts';
import { useLive } from '../api/live.ts';
import { store, type PickedFile } from '../api/upload.ts';
import { DownloadIcon } from '../data/dataset-actions.tsx';
import { compareNames, formatDate, formatDuration } from '../i18n/format.ts';
import { problemText, t } from '../i18n/index.ts';
import { Button, SelectField } from '../parts/controls.tsx';
import { Dialog } from '../parts/dialog.tsx';
import { Answered, Badge, Empty } from '../parts/display.tsx';
import { useDrops } from '../parts/drop-target.ts';
import { useDebounced } from '../parts/hooks.ts';
import { askForFiles } from '../workbench/files/picked-files.ts';
import { GroupField } from './group-field.tsx';
import { JobCode } from './job-code.tsx';
import { useKnownNames } from './known-names.ts';

const TYPING_MS = 600;
const VERDICT_TONES = { equal: 'good', reordered: 'warn', different: 'bad' } as const;

interface Choice {
  name?: string;
  group?: string;
  expected?: { fileName: string; dataset: string };
}

/** Kept while the instructor looks at one result and comes back. */
const useChoice = create<Choice>(() => ({}));

/** The names under which others' datasets can be seen, the commonest first. */
function namesAmong(datasets: DatasetSummary[]): [name: string, count: number][] {
  const named = datasets.filter(({ mine, name, job }) => !mine && name !== `job-${job}`);
  return [...Map.groupBy(named, ({ name }) => name)]
    .map(([name, { length }]): [string, number] => [name, length])
    .sort((a, b) => b[1] - a[1] || compareNames(a[0], b[0]));
}

function HandInRow({ handIn, compares }: { handIn: HandIn; compares: boolean }): ReactNode {
  const { dataset, durationMs, verdict, problem } = handIn;
  const { owner } = dataset;
  const job = dataset.isJobForgotten ? null : dataset.job;
  const [showsCode, setShowsCode] = useState(false);
  const codeTitle = t('handIns.codeOf', { name: owner.name });
  return (
    <tr>
      <td>
        <Link href={job ? `/jobs/${job}` : `/data/${dataset.id}`}>{owner.name}</Link>
        {!dataset.job && <small>{t('handIns.storedFile')}</small>}
      </td>
      <td>{formatDate(dataset.at)}</td>
      <td className="numeric">{durationMs === null ? '–' : formatDuration(durationMs)}</td>
      {compares && (
        <td>
          <Badge tone={verdict ? VERDICT_TONES[verdict] : 'plain'}>
            {t(`handIns.verdicts.${verdict ?? 'unread'}`)}
          </Badge>
          {problem && <small className="wrapped">{problemText(problem)}</small>}
        </td>
      )}
      <td className="actions right">
        {job && <Button look="quiet" icon={Code} aria-label={codeTitle} act={() => setShowsCode(true)} />}
        <DownloadIcon dataset={dataset} />
        {job && showsCode && (
          <Dialog title={codeTitle} onClose={() => setShowsCode(false)}>
            {(close) => (
              <>
                <JobCode id={job} />
                <div className="row end">
                  <Button act={close}>{t('common.close')}</Button>
                </div>
              </>
            )}
          </Dialog>
        )}
      </td>
    </tr>
  );
}

function HandIns(asked: { name: string; group?: string; expect?: string }): ReactNode {
  const compares = asked.expect !== undefined;
  return (
    <Answered to={useScan('handIns', asked)}>
      {({ handIns, missing }) => (
        <>
          <div className="row wraps" role="status">
            <Badge tone="plain">{t('handIns.in', { count: handIns.length })}</Badge>
            {compares && (
              <Badge tone="good">
                {t('handIns.right', { count: handIns.filter(({ verdict }) => verdict === 'equal').length })}
              </Badge>
            )}
            {missing.length > 0 && <Badge tone="warn">{t('handIns.out', { count: missing.length })}</Badge>}
          </div>
          <div className="card list">
            <table>
              <thead>
                <tr>
                  <th>{t('handIns.who')}</th>
                  <th>{t('handIns.when')}</th>
                  <th className="numeric">{t('job.took')}</th>
                  {compares && <th>{t('job.result')}</th>}
                  <th>{t('data.actions')}</th>
                </tr>
              </thead>
              <tbody>
                {handIns.map((handIn) => (
                  <HandInRow key={handIn.dataset.id} {...{ handIn, compares }} />
                ))}
                {missing.map((name) => (
                  <tr key={name}>
                    <td>{name}</td>
                    <td className="muted" colSpan={compares ? 4 : 3}>
                      {t('handIns.missing')}
                    </td>
                  </tr>
                ))}
              </tbody>
            </table>
          </div>
        </>
      )}
    </Answered>
  );
}

async function takeExpected(files: PickedFile[]): Promise<void> {
  if (files.length === 0) return;
  if (files.length > 1) throw new Refused({ code: 'bad-expected', message: '' });
  const { dataset } = await store(files, { name: null, reading: { verbatim: true } });
  useChoice.setState({ expected: { fileName: files[0]!.name, dataset } });
}

export function HandInsPage(): ReactNode {
  const datasets = useLive((live) => live.datasets);
  const { groups } = useKnownNames();
  const { group: typedGroup = '', expected, ...choice } = useChoice();
  const group = useDebounced(typedGroup.trim(), TYPING_MS) || undefined;
  const names = namesAmong(datasets);
  const name = names.find(([each]) => each === choice.name)?.[0] ?? names[0]?.[0];
  // Later hand-ins must not change which name is shown.
  useEffect(() => useChoice.setState({ name }), [name]);
  useDrops({ title: t('handIns.dropHere'), take: takeExpected });
  if (name === undefined)
    return <Empty icon={Inbox} title={t('handIns.noneTitle')} text={t('handIns.noneText')} />;
  const asked = { name, group, expect: expected?.dataset };
  const ids = datasets.flatMap((dataset) => (dataset.name === name ? dataset.id : []));
  return (
    <div className="page">
      <h1>{t('nav.handIns')}</h1>
      <div className="card hand-in-choice">
        <SelectField
          label={t('handIns.name')}
          choices={names.map(([each]) => [each, each])}
          value={name}
          onChange={(next) => useChoice.setState({ name: next, expected: undefined })}
        />
        <GroupField
          label={t('handIns.group')}
          placeholder={t('common.none')}
          groups={groups}
          value={typedGroup}
          onChange={(typed) => useChoice.setState({ group: typed })}
        />
        <div className="row">
          <Button icon={FileCheck} act={() => askForFiles('files').then(takeExpected)}>
            <span className="clip">
              {expected ? t('handIns.expected', { name: expected.fileName }) : t('handIns.expect')}
            </span>
          </Button>
          {expected ? (
            <Button
              look="quiet"
              icon={X}
              aria-label={t('handIns.stopComparing')}
              act={() => useChoice.setState({ expected: undefined })}
            />
          ) : (
            <span className="muted">{t('handIns.orDrop')}</span>
          )}
        </div>
      </div>
      <HandIns key={JSON.stringify([asked, ids])} {...asked} />
    </div>
  );
}
