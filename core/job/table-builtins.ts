// Apart from table-steps.ts, so that a command need not load zod.
export const TABLE_BUILTINS = ['distinct', 'filter', 'join', 'sortby', 'summarise', 'top'] as const;

export const isTableBuiltin = (name: string): name is (typeof TABLE_BUILTINS)[number] =>
  (TABLE_BUILTINS as readonly string[]).includes(name);
