import { useRef, type ReactNode } from 'react';
import { flushSync } from 'react-dom';
import { t } from '../../i18n/index.ts';
import { TextAreaField } from '../../parts/controls.tsx';
import { useDraft } from '../draft/draft-store.ts';
import type { CommandJob } from '../draft/draft.ts';

interface Placeholder {
  text: string;
  meaning: string;
  example?: string;
}

function placeholdersOf({ over, grid }: CommandJob, path: string | undefined): Placeholder[] {
  if (over === 'grid') {
    const named = new Map(
      grid.filter(([name]) => name.trim()).map(([name, values]) => [name.trim(), values]),
    );
    return [...named].map(([name, example]) => ({ text: `{${name}}`, meaning: t('command.oneOf'), example }));
  }
  if (over !== 'files') return [{ text: '{}', meaning: t('command.theValue') }];
  const name = path?.split('/').at(-1);
  return [
    { text: '{}', meaning: t('command.theFile'), example: name },
    { text: '{.}', meaning: t('command.theStem'), example: name?.replace(/(?<=.)\.[^.]*$/, '') },
  ];
}

const EXAMPLES = {
  files: 'ffmpeg -i {} {.}.mp4',
  range: 'python3 simulate.py --seed {}',
  list: 'python3 simulate.py {}',
  grid: 'Rscript simulate.R {rate} {seed}',
};

interface Props {
  job: CommandJob;
  /** The path of a file, to show what the placeholders stand for. */
  fileName: string | undefined;
  onTry(this: void): void;
}

/** The shell line, with a button for each placeholder that it can have. */
export function CommandField({ job, fileName, onTry }: Props): ReactNode {
  const [, change] = useDraft();
  const box = useRef<HTMLTextAreaElement>(null);
  const setLine = (line: string): void => change({ job: { ...job, line } });
  const insert = (text: string): void => {
    const { selectionStart: start, selectionEnd: end } = box.current!;
    flushSync(() => setLine(job.line.slice(0, start) + text + job.line.slice(end)));
    box.current!.focus();
    box.current!.setSelectionRange(start + text.length, start + text.length);
  };
  return (
    <>
      <TextAreaField
        ref={box}
        className="command-line"
        label={t('command.line')}
        placeholder={EXAMPLES[job.over]}
        required
        fixes="line"
        value={job.line}
        onChange={setLine}
        onKeyDown={({ key, ctrlKey, metaKey }) => key === 'Enter' && (ctrlKey || metaKey) && onTry()}
      />
      <ul className="placeholders" aria-label={t('command.placeholders')}>
        {placeholdersOf(job, fileName).map(({ text, meaning, example }) => (
          <li key={text}>
            <button type="button" title={t('command.insert', { text })} onClick={() => insert(text)}>
              {text}
            </button>
            <span className="clip muted">
              {meaning} {example && <code>{example}</code>}
            </span>
          </li>
        ))}
      </ul>
      <small>{t(job.over === 'files' ? 'command.filesHint' : 'command.valuesHint')}</small>
    </>
  );
}
