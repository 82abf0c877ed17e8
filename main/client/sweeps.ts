import { UserError } from '../../core/errors.ts';
import { stringifyJson } from '../../core/formats/json/json.ts';
import type { Format } from '../../core/formats/types.ts';
import { valuesOf, type Sweep } from '../../core/job/sweeps.ts';
import type { LocalFile } from './files.ts';

const VALUES_PER_BLOCK = 50_000;

/** One value on each line: as text for a job that reads lines, and with its type for one that reads `jsonl`. */
export function sweepFile(sweep: Sweep, format: Format | undefined): LocalFile {
  const values = valuesOf(sweep);
  const line = (value: unknown): string => {
    if (typeof value !== 'string' || format === 'jsonl') return stringifyJson(value);
    if (/[\r\n]/.test(value))
      throw new UserError('bad-list', "A value holds a line break. Give the job input: 'jsonl'.");
    return value;
  };
  function* blocks(): Generator<Uint8Array> {
    for (let start = 0; start < values.count; start += VALUES_PER_BLOCK) {
      const length = Math.min(VALUES_PER_BLOCK, values.count - start);
      yield Buffer.from(Array.from({ length }, (_, index) => `${line(values.at(start + index))}\n`).join(''));
    }
  }
  // The ending lets a job that reads a table take a grid as one.
  return {
    name: 'grid' in sweep ? 'grid.jsonl' : 'list' in sweep ? 'list' : 'range',
    bytes: null,
    open: blocks,
  };
}
