// What is known of the steps' inputs before any is typed.
import { looseName } from '../../formats/csv/columns.ts';
import type { TableStep } from '../../job/table-steps.ts';
import type { JobManifest } from '../../job/types.ts';
import { checkStep, type Checked } from './params.ts';

const rightsOf = (steps: Checked[]): string[] =>
  steps.flatMap((step) => (step.builtin === 'join' ? [step.right] : []));

export function describeSteps(steps: TableStep[], takesLeft: boolean): JobManifest {
  const names = [takesLeft ? 'left' : '', ...rightsOf(steps.map(checkStep))];
  return {
    inputs: Object.fromEntries(names.map((name) => [name, { format: 'csv' }])),
    sides: { '': {} },
    partition: 'hash',
    combines: false,
    reduces: false,
    programs: [],
  };
}

/** The inputs that the first step reads, by their places among `names`. */
export function firstInputs(steps: Checked[], names: string[]): number[] {
  const rights = rightsOf(steps);
  const others = [...names.keys()].filter((index) => !rights.includes(names[index]!));
  return others.length > 0 ? others : [...names.keys()].filter((index) => names[index] === names[0]);
}

function namedBy(step: Checked): string[] {
  switch (step.builtin) {
    case 'summarise':
      return [...step.by, ...step.figures.map(([, column]) => column)];
    case 'filter':
      return [step.column];
    case 'top':
      return [step.column, ...step.by];
    case 'join':
      return [...step.on, ...step.rightOn];
    default:
      return step.columns;
  }
}

/** Those of the inputs' `columns` that the steps read. Undefined if they read whole rows. */
export function columnsNeeded(steps: TableStep[], columns: string[]): string[] | undefined {
  const checked = steps.map(checkStep);
  const last = checked.findIndex(({ builtin }) => builtin === 'summarise' || builtin === 'distinct');
  const step = checked[last];
  if (!step || (step.builtin === 'distinct' && step.columns.length === 0)) return undefined;
  if (checked.slice(last).some(({ builtin }) => builtin === 'join')) return undefined;
  const names = checked.slice(0, last + 1).flatMap(namedBy);
  // A join names a column by whether the other table has it.
  const unprefixed = (name: string): string[] =>
    /^right\./i.test(name) ? [name, ...unprefixed(name.slice('right.'.length))] : [name];
  const wanted = new Set(names.flatMap(unprefixed).map(looseName));
  return columns.filter((name) => wanted.has(looseName(name)));
}

/** The order of day and month, if the steps name just one. */
export function datesOf(steps: TableStep[]): Checked['dates'] {
  const [order, other] = new Set(steps.flatMap((step) => checkStep(step).dates ?? []));
  return other ? undefined : order;
}
