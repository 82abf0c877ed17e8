import { Download } from 'lucide-react';
import type { ReactNode } from 'react';
import type { RunSummary } from '../../../core/api/contract/run-calls.ts';
import { streamUrl } from '../../api/client.ts';
import { formatBytes, formatDuration } from '../../i18n/format.ts';
import { problemText, t } from '../../i18n/index.ts';
import { Badge, Notice } from '../../parts/display.tsx';
import { stateOf } from './run-states.ts';

interface Props {
  run: RunSummary;
  /** The job whose run this is. A trial has none, and nothing to save. */
  job?: string;
}

function Printed({
  title,
  text,
  children,
}: {
  title: string;
  text: string;
  children?: ReactNode;
}): ReactNode {
  return (
    <figure className="quote printed">
      <figcaption className="row">
        <b className="grow">{title}</b>
        {children}
      </figcaption>
      <pre tabIndex={0}>{text}</pre>
    </figure>
  );
}

function Written({ run: { index, files, fileCount }, job }: Props): ReactNode {
  return (
    <figure className="quote">
      <figcaption>
        <b>{t('runs.wrote', { count: fileCount })}</b>
      </figcaption>
      <ul className="written">
        {files.map(({ name, bytes }) => (
          <li key={name} className="row">
            {job ? (
              <a
                className="clip"
                href={streamUrl('runOutput', { id: job, index, file: name })}
                download={name.split('/').at(-1)}
              >
                {name}
              </a>
            ) : (
              <span className="clip">{name}</span>
            )}
            <span className="grow right muted number">{formatBytes(bytes)}</span>
          </li>
        ))}
        {fileCount > files.length && (
          <li className="muted">{t('command.moreFiles', { count: fileCount - files.length })}</li>
        )}
      </ul>
    </figure>
  );
}

/** What one run printed and wrote, and why it failed if it did. */
export function RunDetail({ run, job }: Props): ReactNode {
  const { index, label, failure, notes, output, outputBytes, errors, fileCount } = run;
  const isCut = new Blob([output]).size < outputBytes;
  return (
    <div className="stack run-detail">
      <div className="row">
        <h3 className="run-label">{label}</h3>
        <Badge tone={failure ? 'bad' : 'good'}>{t(`runState.${stateOf(run)}`)}</Badge>
        <span className="grow right muted number">{formatDuration(run.seconds * 1000)}</span>
      </div>
      {failure && <Notice tone="bad">{problemText(failure)}</Notice>}
      {notes.map((note, place) => (
        <Notice key={place} tone="warn">
          {problemText(note)}
        </Notice>
      ))}
      {errors && <Printed title={t('runs.errors')} text={errors} />}
      {outputBytes > 0 && (
        <Printed title={t('runs.output')} text={output}>
          {isCut && t('runs.startOf', { size: formatBytes(outputBytes) })}
          {job && (
            <a
              className="button quiet slim"
              href={streamUrl('runOutput', { id: job, index })}
              download={`run-${index + 1}.txt`}
            >
              <Download />
              {t('runs.saveOutput')}
            </a>
          )}
        </Printed>
      )}
      {fileCount > 0 && <Written run={run} job={job} />}
      {!errors && outputBytes + fileCount === 0 && <p className="muted">{t('runs.nothing')}</p>}
    </div>
  );
}
