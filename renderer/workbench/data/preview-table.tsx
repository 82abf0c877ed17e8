import { Undo2 } from 'lucide-react';
import type { ReactNode } from 'react';
import type { ChosenKind } from '../../../core/formats/typed/kinds.ts';
import type { ReadOptions } from '../../../core/formats/types.ts';
import type { Answers } from '../../../core/api/contract/calls.ts';
import { problemOf, useCall } from '../../api/client.ts';
import type { SchemaColumn } from '../../data/schema.ts';
import { problemText, t } from '../../i18n/index.ts';
import { Button } from '../../parts/controls.tsx';
import { Answered, Loading, Notice, RowsTable, ToneIcon } from '../../parts/display.tsx';
import type { Sample } from './preview.ts';

const PREVIEW_ROWS = 50;
const PROBLEMS_MAX = 5;
const KINDS: ChosenKind[] = [
  'text',
  'integer',
  'decimal',
  'double',
  'boolean',
  'date',
  'time',
  'timestamp',
  'duration',
];

interface Typing {
  reading: ReadOptions;
  onChange(this: void, reading: ReadOptions): void;
}

function withType({ types, ...reading }: ReadOptions, column: string, kind: ChosenKind | ''): ReadOptions {
  const chosen = Object.entries(types ?? {}).filter(([name]) => name !== column);
  if (kind) chosen.push([column, kind]);
  return chosen.length > 0 ? { ...reading, types: Object.fromEntries(chosen) } : reading;
}

function TypeMenu({ column, reading, onChange }: Typing & { column: SchemaColumn }): ReactNode {
  const { name, kind, type, problem } = column;
  const chosen = reading.types && Object.hasOwn(reading.types, name) ? reading.types[name]! : '';
  return (
    <span className="column-type">
      <select
        aria-label={t('types.of', { column: name })}
        title={type}
        className={chosen ? 'chosen' : undefined}
        value={chosen}
        onChange={({ target }) => onChange(withType(reading, name, target.value as ChosenKind))}
      >
        <option value="">{chosen ? t('common.automatic') : t(`columnKind.${kind}`)}</option>
        <optgroup label={t('reading.format')}>
          {KINDS.map((each) => (
            <option key={each} value={each}>
              {t(`columnKind.${each}`)}
            </option>
          ))}
        </optgroup>
      </select>
      {problem && <ToneIcon tone="warn" />}
    </span>
  );
}

interface Props extends Typing {
  sample: Sample;
  /** Undefined unless the input is a table. */
  schema: Answers['schema'] | undefined;
  /** The types were found in a part of the files. */
  isPart: boolean;
  /** The way to see files that have no first part. */
  store?: ReactNode;
}

/** The first records of an input, with each column's type under its name. */
export function PreviewTable({
  sample: { dataset, error },
  schema,
  isPart,
  store,
  ...typing
}: Props): ReactNode {
  const rows = useCall('rows', dataset ? { dataset, start: 0, count: PREVIEW_ROWS } : null);
  const problem = error ? problemOf(error) : null;
  const hasNoPart = problem?.code === 'no-preview';
  const { reading, onChange } = typing;
  const isGuess = dataset && schema && (!schema.complete || isPart);
  const typeOf = (name: string): ReactNode => {
    const column = schema?.columns.find((each) => each.name === name);
    return column && <TypeMenu column={column} {...typing} />;
  };
  return (
    <div className={schema ? 'preview typed' : 'preview'}>
      {problem && (
        <Notice tone="plain" action={hasNoPart && store}>
          {hasNoPart ? problemText(problem) : t('reading.noPreviewYet')}
        </Notice>
      )}
      {store && schema && rows.data?.rows.length === 0 && (
        <Notice tone="plain" action={store}>
          {t('types.noRows')}
        </Notice>
      )}
      {!problem && !dataset && <Loading />}
      {dataset && (
        <Answered to={rows}>
          {(found) => (
            <RowsTable
              label={t('work.preview')}
              rows={found}
              schema={schema?.columns}
              under={schema && typeOf}
            />
          )}
        </Answered>
      )}
      {(isGuess || reading.types) && (
        <div className="row">
          <small className="grow">{isGuess && t('types.firstRows')}</small>
          {reading.types && (
            <Button
              look="quiet"
              className="slim"
              icon={Undo2}
              act={() => onChange({ ...reading, types: undefined })}
            >
              {t('types.reset')}
            </Button>
          )}
        </div>
      )}
    </div>
  );
}

/** Why columns that look like numbers or dates are text. */
export function ColumnProblems({ schema }: Pick<Props, 'schema'>): ReactNode {
  const problems = schema?.columns.flatMap(({ problem }) => problem ?? []) ?? [];
  if (problems.length === 0) return null;
  return (
    <Notice tone="warn">
      {problems.slice(0, PROBLEMS_MAX).map((problem, index) => (
        <p key={index}>{problemText(problem)}</p>
      ))}
      {problems.length > PROBLEMS_MAX && (
        <p>{t('types.moreProblems', { count: problems.length - PROBLEMS_MAX })}</p>
      )}
    </Notice>
  );
}
