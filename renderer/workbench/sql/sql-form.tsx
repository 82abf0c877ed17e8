// The workbench's SQL tab: the query, which the node checks as it is typed, and its tables and parameters.
import { FilePlus, X } from 'lucide-react';
import { lazy, Suspense, useMemo, type ReactNode } from 'react';
import useSWR from 'swr';
import type { Problem } from '../../../core/errors.ts';
import { ONCE, problemOf } from '../../api/client.ts';
import { problemText, t } from '../../i18n/index.ts';
import { Button, TextField } from '../../parts/controls.tsx';
import { Loading, Notice, ToneIcon } from '../../parts/display.tsx';
import { useFieldError } from '../../parts/field-errors.tsx';
import { useDebounced } from '../../parts/hooks.ts';
import { explain } from '../actions.ts';
import { FurtherInput } from '../data/further-inputs.tsx';
import { useDraft, useOpenDraft } from '../draft/draft-store.ts';
import type { SqlJob } from '../draft/draft.ts';
import { sampleRequestOf, type InputNames, type ProgramChoice, type Request } from '../draft/request.ts';
import { askForFiles } from '../files/picked-files.ts';
import { takeTables, withoutTable } from '../files/take-files.ts';
import { mainTableOf } from './main-table.ts';
import { namesUsed, paramNamesOf, sqlName } from './query-text.ts';
import { useTables } from './tables.ts';

const SqlEditor = lazy(() => import('./sql-editor.tsx'));

const TYPING_MS = 500;

interface Check {
  columns?: string[];
  problem?: Problem;
}

/** Empty until the node has answered for just this query and these inputs. */
function useCheck({ source }: ProgramChoice, request: Request | null): Check {
  const key = request && JSON.stringify([source, request]);
  const isSettled = useDebounced(key, TYPING_MS) === key;
  const { data, error } = useSWR(isSettled && key && ['explain', key], () => explain(source, request!), ONCE);
  return error ? { problem: problemOf(error) } : { columns: data?.columns.map(({ name }) => name) };
}

function rangeOf(problem: Problem | undefined): { from: number; to: number } | undefined {
  const { position, length } = problem?.detail ?? {};
  return typeof position === 'number' ? { from: position, to: position + Number(length ?? 1) } : undefined;
}

function Tables({ job }: { job: SqlJob }): ReactNode {
  const open = useOpenDraft();
  const [draft, change] = useDraft();
  const name = mainTableOf(draft);
  const hasData = Boolean(draft.staged ?? draft.dataset);
  const isUnread =
    hasData && /\bfrom\s+\S+\s/i.test(`${job.text} `) && namesUsed(job.text, [name]).length === 0;
  return (
    <>
      <h3>{t('sql.tables')}</h3>
      {hasData && (
        <TextField
          label={t('sql.mainName')}
          placeholder={name}
          value={job.mainName ?? name}
          onChange={(mainName) => change({ job: { ...job, mainName } })}
        />
      )}
      {isUnread && <Notice tone="warn">{t('sql.unread', { name: sqlName(name) })}</Notice>}
      {job.tables.map((table) => (
        <FurtherInput key={table} name={table} label={t('sql.table', { name: sqlName(table) })}>
          <Button
            look="quiet"
            icon={X}
            aria-label={t('files.remove', { name: table })}
            act={() => change(withoutTable(table))}
          />
        </FurtherInput>
      ))}
      <small>{t('sql.storedHint')}</small>
      <Button icon={FilePlus} act={async () => takeTables(open, await askForFiles('files'))}>
        {t('sql.addTables')}
      </Button>
    </>
  );
}

function Params({ job, values }: { job: SqlJob; values: ProgramChoice['params'] }): ReactNode {
  const [, change] = useDraft();
  const names = paramNamesOf(job.text);
  return (
    <>
      <h3>{t('work.params')}</h3>
      {names.length === 0 && <small>{t('sql.paramsHint')}</small>}
      {names.map((name) => (
        <TextField
          key={name}
          label={`$${name}`}
          required
          fixes={`params.${name}`}
          value={Object.hasOwn(values, name) ? values[name]! : ''}
          onChange={(value) => change({ job: { ...job, params: { ...job.params, [name]: value } } })}
        />
      ))}
    </>
  );
}

interface Props {
  job: SqlJob;
  choice: ProgramChoice;
  inputNames: InputNames;
  /** A dataset that holds at least the start of the main input. */
  sample: string | undefined;
  /** Why this very query could not be tried or run. */
  refusal: Problem | undefined;
  onTry(this: void): void;
}

export function SqlForm({ job, choice, inputNames, sample, refusal, onTry }: Props): ReactNode {
  const [draft, change] = useDraft();
  const { text } = job;
  const request = sampleRequestOf(draft, choice, inputNames, sample);
  const inputs = request.inputs.filter(({ dataset }) => dataset);
  const tables = useTables(text, inputs);
  const isFilled = paramNamesOf(text).every((name) => Object.hasOwn(choice.params, name));
  const canCheck =
    text.trim() && isFilled && inputs.length === request.inputs.length && (sample ?? !draft.staged);
  const check = useCheck(choice, canCheck ? request : null);
  const isMistake = ({ code }: Problem): boolean => code === 'sql-mistake';
  const { control } = useFieldError(isMistake);
  const problem = refusal && isMistake(refusal) ? refusal : check.problem;
  const range = rangeOf(problem);
  const fault = useMemo(() => range, [range?.from, range?.to]);
  const nearest = problem?.detail?.nearest;
  // The main table keeps the name that the query was written for, whatever its data is stored as or changed to.
  const edit = (next: string): void =>
    change({ job: { ...job, text: next, mainName: (next.trim() && mainTableOf(draft)) || undefined } });
  return (
    <div className="job-step">
      <div className="stack">
        <div id={`${control.id}-fault`} className="row sql-check" role="status">
          {(problem ?? check.columns) && <ToneIcon tone={problem ? 'bad' : 'good'} />}
          {problem ? (
            <small className="fault grow">{problemText(problem)}</small>
          ) : (
            <small className="grow clip">
              {check.columns ? t('sql.gives', { columns: check.columns.join(', ') }) : t('sql.keys')}
            </small>
          )}
          {range && typeof nearest === 'string' && (
            <Button
              className="slim"
              act={() => edit(text.slice(0, range.from) + sqlName(nearest) + text.slice(range.to))}
            >
              {t('sql.useNearest', { name: nearest })}
            </Button>
          )}
        </div>
        <div className="field editor-field sql" {...control} aria-invalid={Boolean(problem)}>
          <Suspense
            fallback={
              <div className="editor">
                <Loading />
              </div>
            }
          >
            <SqlEditor name={t('sql.query')} {...{ text, tables, fault, onTry }} onChange={edit} />
          </Suspense>
        </div>
      </div>
      <div className="job-form">
        <Tables job={job} />
        <Params job={job} values={choice.params} />
      </div>
    </div>
  );
}
