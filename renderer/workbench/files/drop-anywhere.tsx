import { FileUp, FolderUp, Sparkles, Upload } from 'lucide-react';
import { useEffect, useState, type ReactNode } from 'react';
import { flushSync } from 'react-dom';
import { navigate } from 'wouter/use-hash-location';
import { Refused } from '../../api/client.ts';
import { t } from '../../i18n/index.ts';
import { Button } from '../../parts/controls.tsx';
import { Loading } from '../../parts/display.tsx';
import { useDropTarget } from '../../parts/drop-target.ts';
import { attempt } from '../../parts/toasts.ts';
import { runOnSample } from '../actions.ts';
import { askForFiles, droppedFiles } from './picked-files.ts';
import { takeFiles } from './take-files.ts';

export function DropAnywhere(): ReactNode {
  const [state, setState] = useState<'idle' | 'over' | 'listing'>('idle');
  const title = useDropTarget(({ target }) => target?.title);
  useEffect(() => {
    const listening = new AbortController();
    const on = (
      type: 'dragenter' | 'dragover' | 'dragleave' | 'drop',
      handle: (event: DragEvent) => void,
    ): void =>
      addEventListener(
        type,
        (event) => {
          if (!event.dataTransfer?.types.includes('Files')) return;
          // Otherwise the browser would navigate to the file, or the editor would paste it.
          event.preventDefault();
          event.stopPropagation();
          handle(event);
        },
        { capture: true, signal: listening.signal },
      );
    // A drop is lost if the element under the pointer is removed first, so the veil becomes the target at once.
    const showVeil = (): void => flushSync(() => setState('over'));
    // When the element under the pointer changes, dragenter fires in place of dragover and must accept the drop.
    on('dragenter', showVeil);
    on('dragover', showVeil);
    on('dragleave', ({ relatedTarget }) => relatedTarget || setState('idle'));
    on('drop', ({ dataTransfer }) => {
      setState('listing');
      void attempt(async () => {
        const files = await droppedFiles(dataTransfer!);
        if (files.length === 0) throw new Refused({ code: 'empty-folder', message: '' });
        await (useDropTarget.getState().target?.take ?? takeFiles)(files);
      }).then(() => setState((now) => (now === 'listing' ? 'idle' : now)));
    });
    return () => listening.abort();
  }, []);
  if (state === 'idle') return null;
  return (
    // No pointer events fire during a drag, so one means that the drag has ended.
    <div className={`drop-veil ${state}`} onPointerMove={() => setState('idle')}>
      {state === 'listing' ? (
        <Loading>{t('work.listing')}</Loading>
      ) : (
        <div className="empty">
          <Upload />
          <h2>{title ?? t('work.dropHere')}</h2>
          {!title && <p>{t('work.dropWhat')}</p>}
        </div>
      )}
    </div>
  );
}

export function PickButtons(): ReactNode {
  return (
    <>
      <Button icon={FileUp} act={() => askForFiles('files').then(takeFiles)}>
        {t('work.pickFiles')}
      </Button>
      <Button icon={FolderUp} act={() => askForFiles('folder').then(takeFiles)}>
        {t('work.pickFolder')}
      </Button>
    </>
  );
}

export function SampleButton(): ReactNode {
  return (
    <Button
      look="primary"
      icon={Sparkles}
      act={async () => navigate(`/jobs/${await runOnSample({ builtin: 'wordcount' })}`)}
    >
      {t('work.runSample')}
    </Button>
  );
}
