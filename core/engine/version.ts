/**
 * Names how tasks read splits, encode and hash keys, and write map output. Raise it with any change that would
 * make a task's output differ, so that one job never mixes two ways.
 */
export const ENGINE_VERSION = 1;

/** Likewise for how the tasks of stages read and write. It also keeps them from PCs that know no stages. */
export const STAGED_ENGINE_VERSION = 2;

/** The versions whose jobs this build can run. A version stays here for as long as its jobs may be unfinished. */
export const ENGINE_VERSIONS = [ENGINE_VERSION, STAGED_ENGINE_VERSION];
