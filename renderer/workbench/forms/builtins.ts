import {
  ArrowDownAZ,
  ArrowDownWideNarrow,
  BookOpen,
  CopyMinus,
  Funnel,
  Hash,
  Languages,
  Merge,
  Search,
  Sigma,
  Trophy,
  type LucideIcon,
} from 'lucide-react';
import type { BuiltinParams, ParamDeclaration } from '../../../core/job/builtins/tables/declarations.ts';
import type { JobOptions } from '../../../core/job/types.ts';
import type { TextKey } from '../../i18n/index.ts';
import { chosenColumns, listOfColumns } from './column-list.ts';

type Params = JobOptions['params'];

/** A checkbox. It is always sent, since the form may start otherwise than the command line does. */
interface CheckboxKind {
  ticked: string;
  unticked: string;
  start: string;
  /** What the job takes when it is told nothing. */
  implied: string;
}

/** The names in the main table and in a second one. Null where they are not known, and are typed. */
export type Columns = Record<'main' | 'second', string[] | null>;

/** By the id of the step. */
export type JobColumns = Record<number, Columns>;

export const NO_COLUMNS: Columns = { main: null, second: null };

export const isCheckbox = (kind: ParamField['kind']): kind is CheckboxKind =>
  typeof kind === 'object' && 'ticked' in kind;

export interface ParamField {
  name: string;
  label: TextKey;
  /** `columns` is a list with commas between the names. A list of choices starts with the job's default. */
  kind:
    'text' | 'number' | 'column' | 'columns' | CheckboxKind | (readonly [value: string, label: TextKey])[];
  required?: true;
  example?: string;
  /** The table whose columns are offered, if not the main one. */
  of?: 'second';
  shown?(this: void, params: Params): boolean;
}

interface Builtin {
  icon: LucideIcon;
  fields: ParamField[];
}

/** The build puts core's declarations here, as the UI imports only types from core/. */
declare const __BUILTIN_PARAMS__: BuiltinParams;

export type BuiltinName = keyof BuiltinParams;

type Choice = {
  [Name in BuiltinName]: Extract<BuiltinParams[Name][keyof BuiltinParams[Name]], { kind: readonly string[] }>;
}[BuiltinName]['kind'][number];

const CHOICE_LABELS: Record<Exclude<Choice, 'true' | 'false'>, TextKey> = {
  '=': 'choice.equal',
  '!=': 'choice.unequal',
  '<': 'choice.less',
  '<=': 'choice.atMost',
  '>': 'choice.more',
  '>=': 'choice.atLeast',
  contains: 'choice.contains',
  matches: 'choice.matches',
  empty: 'choice.empty',
  'not-empty': 'choice.notEmpty',
  auto: 'choice.auto',
  text: 'choice.text',
  dmy: 'choice.dmy',
  mdy: 'choice.mdy',
  ascending: 'choice.ascending',
  descending: 'choice.descending',
  matched: 'choice.matched',
  left: 'choice.left',
  right: 'choice.right',
  all: 'choice.all',
};

/** What a form adds to a parameter's declaration. */
type FieldView = Pick<ParamField, 'label' | 'example' | 'of' | 'shown'> & {
  checkbox?: Omit<CheckboxKind, 'implied'>;
};

/** The fields are shown in the order of `views`. A parameter with no view has no field. */
function fieldsOf<Name extends BuiltinName>(
  builtin: Name,
  views: Partial<Record<keyof BuiltinParams[Name], FieldView>>,
): ParamField[] {
  const declared: Record<string, ParamDeclaration> = __BUILTIN_PARAMS__[builtin];
  return Object.entries(views as Record<string, FieldView>).map(([name, { checkbox, ...view }]) => {
    const { kind, required } = declared[name]!;
    const field = { name, required, ...view };
    if (typeof kind === 'string') return { ...field, kind };
    if (checkbox) return { ...field, kind: { ...checkbox, implied: kind[0] } };
    return {
      ...field,
      kind: kind.map((value) => [value, CHOICE_LABELS[value as keyof typeof CHOICE_LABELS]] as const),
    };
  });
}

export const BUILTINS: Record<BuiltinName, Builtin> = {
  wordcount: { icon: Hash, fields: [] },
  grep: {
    icon: Search,
    fields: fieldsOf('grep', {
      pattern: { label: 'param.pattern', example: 'ERROR' },
      plain: { label: 'param.isPattern', checkbox: { ticked: 'false', unticked: 'true', start: 'true' } },
      ignoreCase: {
        label: 'param.ignoreCase',
        checkbox: { ticked: 'true', unticked: 'false', start: 'false' },
      },
      numbered: { label: 'param.numbered', checkbox: { ticked: 'true', unticked: 'false', start: 'true' } },
    }),
  },
  sort: { icon: ArrowDownAZ, fields: [] },
  index: { icon: BookOpen, fields: [] },
  segment: { icon: Languages, fields: [] },
  summarise: {
    icon: Sigma,
    fields: fieldsOf('summarise', {
      ...Object.fromEntries(
        (['by', 'sum', 'mean', 'median', 'stddev', 'min', 'max', 'distinct'] as const).map((name) => [
          name,
          { label: `param.${name}` as const },
        ]),
      ),
      dates: { label: 'param.dates', shown: ({ min, max }) => Boolean(min || max) },
    }),
  },
  filter: {
    icon: Funnel,
    fields: fieldsOf('filter', {
      column: { label: 'param.column' },
      is: { label: 'param.is' },
      value: { label: 'rows.value', shown: ({ is }) => !is?.endsWith('empty') },
      dates: { label: 'param.dates', shown: ({ is = '' }) => /[<>]/.test(is) },
    }),
  },
  join: {
    icon: Merge,
    fields: fieldsOf('join', {
      on: { label: 'param.on' },
      rightOn: { label: 'param.rightOn', of: 'second' },
      keep: { label: 'param.keep' },
    }),
  },
  sortby: {
    icon: ArrowDownWideNarrow,
    fields: fieldsOf('sortby', {
      column: { label: 'param.sortBy' },
      order: { label: 'param.order' },
      as: { label: 'param.as' },
      dates: { label: 'param.dates' },
    }),
  },
  distinct: {
    icon: CopyMinus,
    fields: fieldsOf('distinct', { columns: { label: 'param.distinctColumns' } }),
  },
  top: {
    icon: Trophy,
    fields: fieldsOf('top', {
      column: { label: 'param.rankBy' },
      n: { label: 'param.n', example: '10' },
      order: { label: 'param.order' },
      by: { label: 'param.within' },
      dates: { label: 'param.dates' },
    }),
  },
};

export const isBuiltin = (name: string): name is BuiltinName => Object.hasOwn(BUILTINS, name);

/** What to offer first for a table, or for anything else. */
export const builtinFor = (columns: string[] | null): BuiltinName => (columns ? 'summarise' : 'wordcount');

export function shownFields(builtin: BuiltinName, params: Params): ParamField[] {
  return BUILTINS[builtin].fields.filter(({ shown }) => shown?.(params) ?? true);
}

/** A job from the command line may have parameters that the form has no field for. */
export function unlistedParams(builtin: BuiltinName, params: Params): [name: string, value: string][] {
  return Object.entries(params).filter(
    ([name]) => !BUILTINS[builtin].fields.some((field) => field.name === name),
  );
}

/** What is in the form. Columns that were chosen for another table are not in it. */
export function filledParams(builtin: BuiltinName, typed: Params, tables: Columns): Params {
  const filled = shownFields(builtin, typed).map(({ name, kind, of }) => {
    const value = typed[name] ?? '';
    const columns = tables[of ?? 'main'];
    if (isCheckbox(kind)) return [name, value || kind.start];
    if (columns && kind === 'column') return [name, columns.includes(value) ? value : ''];
    return [name, columns && kind === 'columns' ? listOfColumns(chosenColumns(value, columns)) : value];
  });
  return Object.fromEntries([...filled.filter(([, value]) => value), ...unlistedParams(builtin, typed)]);
}

export function paramsOfPastJob(builtin: BuiltinName, params: Params): Params {
  const implied = BUILTINS[builtin].fields.flatMap(({ name, kind }) =>
    isCheckbox(kind) ? [[name, kind.implied]] : [],
  );
  return { ...Object.fromEntries(implied), ...params };
}
