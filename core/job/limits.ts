// Apart from types.ts, so that a runner need not load zod.
export const REDUCERS_MAX = 10_000;
