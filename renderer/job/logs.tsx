import { useVirtualizer } from '@tanstack/react-virtual';
import { Download, ScrollText } from 'lucide-react';
import { useDeferredValue, useMemo, useRef, useState, type ReactNode } from 'react';
import type { JobDetail } from '../../core/scheduler/types.ts';
import { pcName } from '../api/live.ts';
import { SearchBox } from '../data/search-box.tsx';
import { t } from '../i18n/index.ts';
import { Button } from '../parts/controls.tsx';
import { Empty } from '../parts/display.tsx';
import { saveText } from '../parts/save-text.ts';
import { usePalette } from '../preferences.ts';
import { logsByTask, type AttemptLog } from './log-lines.ts';
import { taskName } from './task-name.ts';

interface Line {
  log: AttemptLog;
  text: string;
}

const taskKey = ({ record }: AttemptLog): string =>
  record ? `${record.stage ?? record.kind} ${record.task}` : 'other';

const logName = ({ record }: AttemptLog): string => (record ? taskName(record) : t('log.earlierAttempt'));

/** Labels an attempt's lines, and marks an attempt that was not committed, since its lines may appear twice. */
function sourceOf(log: AttemptLog): string {
  const { state = 'committed' } = log.record ?? {};
  const fate = state === 'committed' || state === 'running' ? [] : [t('log.unused')];
  return [logName(log), pcName(log.node), ...fate].join(' · ');
}

const savedLine = ({ log, text }: Line): string => `[${sourceOf(log)}] ${text}\n`;

/** `sought` has one group, so every other piece is a match. */
function marked(text: string, sought: RegExp | undefined): ReactNode {
  return sought
    ? text.split(sought).map((piece, index) => (index % 2 ? <mark key={index}>{piece}</mark> : piece))
    : text;
}

function Lines({ lines, sought }: { lines: Line[]; sought: RegExp | undefined }): ReactNode {
  const scroller = useRef<HTMLDivElement>(null);
  const lineHeight = usePalette(({ rem }) => Math.round(rem * 1.6));
  const virtualizer = useVirtualizer({
    count: lines.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => lineHeight,
    overscan: 10,
  });
  // Adjusting the scroll position for a wrapped line would interrupt a scroll by Home or End.
  virtualizer.shouldAdjustScrollPositionOnItemSizeChange = () => false;
  return (
    <div ref={scroller} className="rows log-lines" role="group" aria-label={t('job.logs')} tabIndex={0}>
      <div style={{ height: virtualizer.getTotalSize() }}>
        {virtualizer.getVirtualItems().map(({ index, start }) => {
          const { log, text } = lines[index]!;
          const source = sourceOf(log);
          return (
            <div
              key={index}
              ref={virtualizer.measureElement}
              data-index={index}
              className={index > 0 && lines[index - 1]!.log !== log ? 'first' : undefined}
              style={{ translate: `0 ${start}px`, lineHeight: `${lineHeight}px` }}
            >
              <small className="clip" title={source}>
                {source}
              </small>
              <pre>{marked(text, sought)}</pre>
            </div>
          );
        })}
      </div>
    </div>
  );
}

export function Logs({ name, detail }: { name: string; detail: JobDetail }): ReactNode {
  const [task, setTask] = useState('');
  const [typed, setTyped] = useState('');
  const search = useDeferredValue(typed);
  const logs = useMemo(() => logsByTask(detail), [detail]);
  const sought = useMemo(
    () => (search ? new RegExp(`(${RegExp.escape(search)})`, 'iu') : undefined),
    [search],
  );
  const lines = useMemo(
    () =>
      logs
        .filter((log) => !task || taskKey(log) === task)
        .flatMap((log) =>
          log.lines.filter((text) => sought?.test(text) ?? true).map((text) => ({ log, text })),
        ),
    [logs, task, sought],
  );
  if (logs.length === 0) {
    return (
      <div className="card">
        <Empty icon={ScrollText} title={t('job.noLogs')} text={t('job.noLogsText')} />
      </div>
    );
  }
  const tasks = new Map(logs.map((log) => [taskKey(log), logName(log)]));
  return (
    <div className="card job-log">
      <div className="row">
        <SearchBox label={t('log.search')} value={typed} onChange={setTyped} />
        <select aria-label={t('log.task')} value={task} onChange={({ target }) => setTask(target.value)}>
          <option value="">{t('log.allTasks')}</option>
          {[...tasks].map(([key, text]) => (
            <option key={key} value={key}>
              {text}
            </option>
          ))}
        </select>
        <Button
          icon={Download}
          disabled={lines.length === 0}
          act={() => saveText(`${name}.log`, lines.map(savedLine))}
        >
          {t(task || search ? 'log.saveShown' : 'log.save')}
        </Button>
      </div>
      {lines.length === 0 ? (
        <p className="rows nothing">{t('rows.noMatch', { text: search })}</p>
      ) : (
        <Lines key={`${task}/${search}`} lines={lines} sought={sought} />
      )}
      <small role="status">{t('log.lines', { count: lines.length })}</small>
    </div>
  );
}
