// The cluster map: a tile for each PC, a headline, the feed of events,
// and the panel of the selected PC.
import { ArrowDownAZ, Undo2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { useCall } from '../api/client.ts';
import { useAdmission, useLive } from '../api/live.ts';
import { chunksByPc } from '../data/describe.ts';
import { Health, useCopies } from '../data/health.tsx';
import { t } from '../i18n/index.ts';
import { Button, ConfirmButton } from '../parts/controls.tsx';
import { Card, StageSwatches, Swatch } from '../parts/display.tsx';
import { DatasetField } from '../workbench/data/data-step.tsx';
import { PickButtons, SampleButton } from '../workbench/files/drop-anywhere.tsx';
import { AdmissionCard } from './admission-card.tsx';
import { arrangeByName, undoArranging, useCanUndo } from './tiles/arrangement.ts';
import { PracticeCard } from './demo.tsx';
import { Feed } from './feed/feed.tsx';
import { Headline } from './headline.tsx';
import { PcPanel } from './pc/pc-panel.tsx';
import { Room } from './tiles/room.tsx';
import { useSelection } from './tiles/selection.ts';

function StartCard(): ReactNode {
  const busy = useLive(({ jobs }) => jobs.some(({ state }) => state === 'running'));
  const admission = useAdmission();
  if (admission !== 'member') return <AdmissionCard admission={admission} />;
  if (busy) return null;
  return (
    <Card title={t('map.start')}>
      <p className="muted">{t('map.startText')}</p>
      <div className="buttons">
        <SampleButton />
        <PickButtons />
      </div>
    </Card>
  );
}

function Arranging(): ReactNode {
  const admin = useLive(({ session }) => session.admin);
  const arranged = useLive(({ cluster }) => cluster.pcs.some(({ place }) => place));
  const canUndo = useCanUndo();
  return (
    <>
      <small id="room-help">{t(admin ? 'map.help' : 'map.helpUser')}</small>
      {canUndo && <Button look="quiet" icon={Undo2} aria-label={t('map.undo')} act={undoArranging} />}
      {admin && (
        <ConfirmButton
          look="quiet"
          icon={ArrowDownAZ}
          aria-label={t('map.byName')}
          disabled={!arranged}
          question={t('map.byNameQuestion')}
          consequence={t('map.byNameText')}
          answer={t('map.byNameAnswer')}
          act={arrangeByName}
        />
      )}
    </>
  );
}

export function MapPage(): ReactNode {
  const selection = useSelection();
  const pcs = useLive(({ cluster }) => cluster.pcs);
  const datasets = useLive((live) => live.datasets);
  const dataset = datasets.find(({ id }) => id === selection.dataset)?.id ?? null;
  const copies = useCopies(dataset).data;
  const practice = useCall('demo', {}).data;
  const hasRuns = useLive(({ jobs }) => jobs.some(({ state, runs }) => state === 'running' && runs));
  const onlyStages = useLive(({ jobs }) => {
    const running = jobs.filter(({ state }) => state === 'running');
    return running.length > 0 && running.every(({ stages }) => stages);
  });
  const pc = pcs.find(({ id }) => id === selection.pc);
  return (
    <div className="map-page">
      <Headline />
      <div className="map-main">
        <Room
          selected={selection.pc}
          onSelect={(id) => useSelection.setState({ pc: id })}
          copies={copies ? chunksByPc(copies) : null}
        />
        <footer className="row">
          <div className="legend grow">
            {onlyStages ? (
              <StageSwatches />
            ) : (
              <>
                <Swatch kind="map" label={hasRuns ? t('legend.mapOrRuns') : undefined} />
                <Swatch kind="shuffle" />
                <Swatch kind="reduce" />
              </>
            )}
            <Swatch kind="backup" />
            <span>
              <i className="flow-swatch" />
              {t('legend.transfer')}
            </span>
          </div>
          <Arranging />
        </footer>
      </div>
      <div className="map-side">
        {pc ? (
          <PcPanel key={pc.id} pc={pc} />
        ) : (
          <>
            {practice ? <PracticeCard /> : <StartCard />}
            {datasets.length > 0 && (
              <div className="card">
                <DatasetField
                  label={t('map.copiesOf')}
                  value={dataset ?? ''}
                  onChange={(id) => useSelection.setState({ dataset: id })}
                />
                {copies && <Health dataset={copies} />}
              </div>
            )}
          </>
        )}
        <Feed />
      </div>
    </div>
  );
}
