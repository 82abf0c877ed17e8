// Apart from types.ts, so that runners and commands need not load zod.
export const REDUCERS_MAX = 10_000;

/** Different counters, in the whole job. */
export const COUNTERS_MAX = 10_000;

/** In one environment. */
export const PACKAGES_MAX = 2000;
