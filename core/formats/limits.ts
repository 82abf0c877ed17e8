// Apart from types.ts, so that a runner need not load zod.
import { CHUNK_BYTES_MAX } from './read-option-specs.ts';

export const CHUNK_BYTES_DEFAULT = 32 * 2 ** 20;
export const RECORD_BYTES_MAX = 256 * 2 ** 20;
/** No chunk file is larger, footer included. */
export const CHUNK_FILE_BYTES_MAX = RECORD_BYTES_MAX + CHUNK_BYTES_MAX;
