// Converts JSON objects to CSV, for a job that reads a table. It takes two passes, because the last
// object may be the first to have some column.
import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import { UserError } from '../../errors.ts';
import { readBlocks } from '../chunk/blocks.ts';
import { ChunkFile } from '../chunk/chunk-file.ts';
import { csvLine, isBlankLine } from '../csv/csv-text.ts';
import { FlatShape } from './flat-shape.ts';
import { cellText, isPlainObject } from './json.ts';
import { recordsOf, type Cursor } from '../records/records.ts';
import { COLUMNS_MAX } from '../export/table-rows.ts';

/** An object is tried against each, so they are few. */
const SHAPES_MAX = 4;
const SHAPE_TRIES_MAX = 16;

/** `paths` are chunks that were cut as `jsonl`. */
export async function* tableFromJson(paths: string[], signal: AbortSignal): AsyncGenerator<Buffer, void> {
  const { columns, shapes } = await survey(paths, signal);
  if (columns.length === 0) return;
  yield Buffer.from(csvLine(columns));
  const places = shapes.map(({ keys }) => columns.map((name) => keys.indexOf(name)));
  const lineOf = (record: Cursor): string => {
    const json = record.text();
    for (const [index, shape] of shapes.entries()) {
      const line = shape.line(json, places[index]!);
      if (line !== undefined && !isBlankLine(line)) return `${line}\n`;
    }
    const object = objectOf(record);
    return csvLine(columns.map((name) => (Object.hasOwn(object, name) ? cellText(object[name]) : '')));
  };
  for await (const { visit } of blocksIn(paths, signal)) {
    let text = '';
    visit((record) => (text += lineOf(record)));
    yield Buffer.from(text);
  }
}

async function survey(
  paths: string[],
  signal: AbortSignal,
): Promise<{ columns: string[]; shapes: FlatShape[] }> {
  const names = new Set<string>();
  const shapes: FlatShape[] = [];
  let tries = 0;
  for await (const { file, visit } of blocksIn(paths, signal)) {
    visit((record) => {
      const json = record.text();
      if (shapes.some((shape) => shape.fits(json))) return;
      const keys = Object.keys(objectOf(record));
      for (const name of keys) names.add(name);
      const shape = shapes.length < SHAPES_MAX && tries++ < SHAPE_TRIES_MAX && FlatShape.of(json, keys);
      if (shape) shapes.push(shape);
    });
    if (names.size > COLUMNS_MAX) {
      throw new UserError(
        'too-many-columns',
        `${file} has over ${COLUMNS_MAX} different keys. Read it as jsonl.`,
        { file, limit: COLUMNS_MAX, field: 'format' },
      );
    }
  }
  return { columns: [...names], shapes };
}

function objectOf(record: Cursor): Record<string, unknown> {
  const value = record.value();
  return isPlainObject(value) ? value : { value };
}

/** `visit` says where it was if a record proves to be no JSON. */
async function* blocksIn(
  paths: string[],
  signal: AbortSignal,
): AsyncGenerator<{ file: string; visit: (each: (record: Cursor) => void) => void }, void> {
  for (const path of paths) {
    using chunk = new ChunkFile(path);
    for (const block of readBlocks(chunk, { index: 0, count: 1 })) {
      const { file } = block;
      const records = recordsOf(block);
      const visit = (each: (record: Cursor) => void): void => {
        try {
          while (records.next()) each(records);
        } catch (error) {
          const { line } = records;
          throw new UserError('bad-json', `${file}, line ${line}: ${(error as Error).message}`, {
            file,
            line,
          });
        }
      };
      yield { file, visit };
      await yieldToEventLoop(undefined, { signal });
    }
  }
}
