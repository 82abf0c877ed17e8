// A result's runs as what they printed, as a table, and as the files that they wrote.
import { posix } from 'node:path';
import { text } from 'node:stream/consumers';
import { UserError } from '../../errors.ts';
import type { Pair } from '../export/table-rows.ts';
import { isPlainObject, parseJson } from '../json/json.ts';
import { containedName, FILES_MAX } from '../names.ts';
import type { FileStream } from '../types.ts';
import { labelOf } from './record.ts';
import type { Run, RunReader } from './run-reader.ts';
import { lastWordsOf } from './last-words.ts';

const CELL_BYTES_MAX = 2 ** 24;
const BATCH = { rows: 1000, bytes: 2 ** 20 };

/** The standard output of the runs that succeeded. */
export async function* printedByRuns(reader: RunReader): AsyncGenerator<Uint8Array, void> {
  for await (const run of reader.runs()) if (!run.failure) yield* run.output();
}

function fieldsIn(output: string): Record<string, unknown> | undefined {
  if (!output.trimStart().startsWith('{')) return undefined;
  try {
    const parsed = parseJson(output);
    return isPlainObject(parsed) ? parsed : undefined;
  } catch {
    return undefined;
  }
}

/** A number is a number only if it would be written the same way again, so `007` stays text. */
const typed = (value: string): string | number =>
  Number.isFinite(Number(value)) && String(Number(value)) === value ? Number(value) : value;

async function rowOf(run: Run, shownBytesMax?: number): Promise<Pair> {
  if (shownBytesMax === undefined && run.outputBytes > CELL_BYTES_MAX) {
    const message = `${labelOf(run)} printed too much for a table's cell. Save the output as .txt, or have the command write a file.`;
    throw new UserError('output-too-long', message, { run: labelOf(run) });
  }
  const output = (await text(run.output(shownBytesMax))).replace(/\r?\n$/, '');
  const cells = new Map<string, unknown>();
  const add = (name: string, cell: unknown, prefix: string): void => {
    while (cells.has(name)) name = `${prefix}.${name}`;
    cells.set(name, cell);
  };
  for (const [name, value] of run.input) cells.set(name, name === 'file' ? value : typed(value));
  add('exit', run.exit, 'run');
  add('seconds', Math.round(run.ms) / 1000, 'run');
  const fields = run.failure ? undefined : fieldsIn(output);
  if (!fields) add('output', output, 'run');
  for (const [name, cell] of Object.entries(fields ?? {})) add(name, cell, 'output');
  if (run.failure) add('error', [run.failure.message, ...lastWordsOf(run.errors, 1)].join(' '), 'run');
  return [[], Object.fromEntries(cells)];
}

/** A row for each run that has ended. With `shownBytesMax`, long output is cut short and not refused. */
export async function* rowsOfRuns(
  runs: AsyncIterable<Run>,
  shownBytesMax?: number,
): AsyncGenerator<Pair[], void> {
  const batch: Pair[] = [];
  let bytes = 0;
  for await (const run of runs) {
    batch.push(await rowOf(run, shownBytesMax));
    bytes += run.outputBytes;
    if (batch.length < BATCH.rows && bytes < BATCH.bytes) continue;
    yield batch.splice(0);
    bytes = 0;
  }
  yield batch;
}

const withFiles = ({ states }: RunReader): Iterable<number> =>
  states.keys().filter((index) => (states[index]?.part.files ?? 0) > 0);

const pathOf = ({ folder }: Run, name: string): string => containedName(posix.join(folder, name));

/** Windows and macOS take names that differ in case, or in how an accent is spelled, for one name. */
const asStored = (path: string): string =>
  process.platform === 'linux' ? path : path.normalize().toLowerCase();

/** A path, and each folder on the way to it. */
const stepsTo = (path: string): string[] =>
  path.split('/').map((_, index, parts) => asStored(parts.slice(0, index + 1).join('/')));

/** The paths that were written twice, or as both a file and a folder, each with two of the runs that did. */
export async function findClashes(reader: RunReader): Promise<Map<string, [number, number]>> {
  const taken = new Map<string, { run: number; isFile: boolean }>();
  const clashes = new Map<string, [number, number]>();
  for await (const run of reader.runs(withFiles(reader))) {
    for (const { name } of run.files) {
      for (const [depth, path] of stepsTo(pathOf(run, name)).toReversed().entries()) {
        const other = taken.get(path);
        if (!other) taken.set(path, { run: run.index, isFile: depth === 0 });
        else if ((other.isFile || depth === 0) && !clashes.has(path))
          clashes.set(path, [other.run, run.index]);
      }
    }
    if (taken.size > FILES_MAX)
      throw new UserError('too-many-files', `The runs wrote over ${FILES_MAX} files.`, { limit: FILES_MAX });
  }
  return clashes;
}

/** A file whose name clashes goes in a folder of its run's own, so that none replaces another. */
export async function* filesOfRuns(reader: RunReader): AsyncGenerator<FileStream, void> {
  const clashes = await findClashes(reader);
  for await (const run of reader.runs(withFiles(reader))) {
    for (const [number, file] of run.files.entries()) {
      let name = pathOf(run, file.name);
      if (clashes.size > 0 && stepsTo(name).some((path) => clashes.has(path))) {
        const clashesInRun = clashes.get(asStored(name))?.every((index) => index === run.index);
        name = `run ${run.index + 1}${clashesInRun ? `.${number + 1}` : ''} (same name)/${name}`;
      }
      yield { name, bytes: file.read(), stored: true };
    }
  }
}
