import type { TableStep } from '../../../core/job/table-steps.ts';

export type TableBuiltin = TableStep['builtin'];

/** In the order in which a question is usually put. */
export const STEP_KINDS: TableBuiltin[] = ['join', 'filter', 'summarise', 'top', 'sortby', 'distinct'];

export const isTableBuiltin = (name: string): name is TableBuiltin => (STEP_KINDS as string[]).includes(name);
