// Works out how a dataset is read as a table, and what its typed form then means.
import { createHash } from 'node:crypto';
import { UserError } from '../../../errors.ts';
import { ChunkFile } from '../../../formats/chunk/chunk-file.ts';
import { listColumns, looseName } from '../../../formats/csv/columns.ts';
import { formatOfLines } from '../../../formats/import/text-start.ts';
import {
  impliedFormat,
  optionsForRecut,
  OWN_TABLE,
  readsAs,
  storedReading,
} from '../../../formats/read-options.ts';
import type { Column } from '../../../formats/typed/table.ts';
import type { ReadOptions } from '../../../formats/types.ts';
import { applyChoice, decideColumn, type Choices } from '../../../sql/typing/decide.ts';
import { distinctNames, tooManyColumns } from '../../../sql/typing/rows.ts';
import { LINE_COLUMNS, type TableSource } from '../../../sql/typing/sources.ts';
import type { Dataset } from '../../../storage/catalog/entries.ts';
import type { Catalog } from '../../../storage/types.ts';
import type { Caller } from '../../server/call-group.ts';
import type { NodeServices } from '../../server/services.ts';
import { rechunkFor, type Purpose } from '../jobs/rechunk.ts';
import { browse } from './browse.ts';
import { TABLE_BUILTINS } from '../../../job/table-builtins.ts';

/** A table up to this size is read whole in a few hundredths of a second. */
export const SMALL_BYTES = 4 * 2 ** 20;
const SMALL_CHUNKS = 8;
const PEEKED_BYTES = 64 * 1024;

export const bytesOf = ({ contents }: Dataset): number =>
  contents.chunks.reduce((sum, { bytes }) => sum + bytes, 0);

export const isSmall = (dataset: Dataset): boolean =>
  bytesOf(dataset) <= SMALL_BYTES && dataset.contents.chunks.length <= SMALL_CHUNKS;

/** What the user gives goes before what was kept with the dataset. */
export function choicesFor({ contents: { reading } }: Dataset, given: ReadOptions): Choices {
  return {
    decimal: given.decimal ?? reading.decimal,
    dates: given.dates ?? reading.dates,
    currencies: given.currencies ?? reading.currencies,
    types: { ...reading.types, ...given.types },
  };
}

/** A job's `--type` is for all its inputs, so each name need only be in one of them. `dataset` is the typed table. */
export function requireChosenColumns(
  catalog: Catalog,
  inputs: { dataset: Dataset; cutFrom?: string; reading?: ReadOptions }[],
): void {
  const names = inputs.flatMap(({ dataset: { contents } }) => [
    ...(contents.columns ?? []),
    ...contents.typed!.columns.map(({ name }) => name),
  ]);
  const known = new Set(names.map(looseName));
  for (const { dataset, cutFrom, reading } of inputs) {
    const original = catalog.dataset(cutFrom ?? dataset.id);
    const types = { ...(original?.name === null && original.contents.reading.types), ...reading?.types };
    const column = Object.keys(types).find((name) => !known.has(looseName(name)));
    if (column === undefined) continue;
    const columns = listColumns([...new Set(names)]);
    const message = `--type names the column "${column}", which no input has. The columns are ${columns}.`;
    throw new UserError('no-column-to-type', message, { column, columns });
  }
}

/** The options to cut a dataset again with, or undefined if it can be typed as it is stored. */
export async function recutFor(
  services: NodeServices,
  dataset: Dataset,
  given: ReadOptions,
  signal: AbortSignal,
): Promise<ReadOptions | undefined> {
  const { reading, runs, files } = dataset.contents;
  if (reading.format === 'pairs') return undefined;
  // A command's result is the files that its runs wrote. With none, it is their table.
  if (runs && files === 0) return { format: 'csv', ...OWN_TABLE };
  const stored = storedReading(dataset.contents);
  const { decimal: _, dates: __, currencies: ___, types: ____, ...asked } = given;
  let format = impliedFormat(asked);
  if (stored.mixed) format ??= 'csv';
  else if (stored.format === 'jsonl' && format === 'csv')
    return recutFor(services, dataset, { exclude: asked.exclude }, signal);
  else if (stored.format === 'lines' && !stored.recordSeparator && !stored.isGrid)
    format ??= await peekAtLines(services, dataset, signal);
  const wanted = { ...asked, format };
  return readsAs(stored, wanted) && !stored.verbatim ? undefined : wanted;
}

function peekAtLines(
  services: NodeServices,
  dataset: Dataset,
  signal: AbortSignal,
): Promise<ReadOptions['format']> {
  return browse(services, dataset, async (open) => {
    const first = dataset.contents.chunks.find(({ records }) => records > 0);
    if (!first) return 'lines';
    using lent = await open(first.id, signal);
    using chunk = new ChunkFile(lent.path);
    const segment = chunk.footer.marks[0]![3];
    const { name, start } = chunk.footer.segments[segment]!;
    const end = Math.min(chunk.segmentEnd(segment), start + PEEKED_BYTES);
    const text = new TextDecoder().decode(chunk.read(start, end));
    return formatOfLines({ name, text, whole: end - start < PEEKED_BYTES });
  });
}

/** The dataset whose chunks are to be typed. */
export async function cutForTyping(
  services: NodeServices,
  dataset: Dataset,
  recut: ReadOptions | undefined,
  purpose: Purpose,
  caller: Caller,
): Promise<Dataset> {
  const cut = recut
    ? (await rechunkFor(services, dataset, { wanted: {}, given: recut }, purpose, caller)).dataset
    : dataset;
  const { format, mixed } = cut.contents.reading;
  if (format === 'files' || format === 'binary') {
    const message = `${dataset.name === null ? 'This input' : `@${dataset.name}`} holds whole files or bytes, and cannot be read as a table. Add --format csv, jsonl or lines.`;
    throw new UserError('not-a-table', message, { field: 'format' });
  }
  // Files that were kept whole show their formats only now.
  return mixed && !recut?.format
    ? cutForTyping(services, dataset, { ...recut, format: 'csv' }, purpose, caller)
    : cut;
}

/** Typed forms with one key hold the same rows. */
export function keyOf(dataset: Dataset, recut: ReadOptions | undefined, only?: string[]): string {
  const options = recut ? optionsForRecut(storedReading(dataset.contents), recut) : {};
  const given = Object.entries(options).filter(([, value]) => value !== undefined);
  const text = JSON.stringify([given.sort(([a], [b]) => (a < b ? -1 : 1)), only]);
  return createHash('sha256').update(text).digest('hex').slice(0, 24);
}

/** A table's names, if they are known with none of its rows read. */
export function headerOf({ contents }: Dataset): string[] | undefined {
  const { reading, columns = [], laterColumns, files } = contents;
  if (reading.format === 'lines') return LINE_COLUMNS;
  if (reading.format !== 'csv' || (files > 1 && !laterColumns)) return undefined;
  return [...columns, ...(laterColumns ?? [])];
}

export function sourceOf({ catalog }: NodeServices, cut: Dataset): TableSource {
  const { contents, job } = cut;
  if (contents.reading.format === 'lines') return { known: LINE_COLUMNS };
  if (contents.reading.format !== 'pairs') return { known: headerOf(cut) ?? contents.columns };
  const entry = job === undefined ? undefined : catalog.job(job);
  const known = contents.columns ?? contents.table?.columns ?? undefined;
  const inputs = (entry?.inputs ?? []).flatMap(({ dataset }) => catalog.dataset(dataset)?.contents ?? []);
  const tables = inputs.filter(({ reading }) => reading.format === 'csv');
  // A job that passes a table's cells on passes their decimal marks on. 0.1.0 did not note those.
  const inherited = tables.flatMap(
    ({ decimals }) => decimals ?? (known ?? []).map((name): [string, '?'] => [name, '?']),
  );
  // Programs print their numbers, and the table built-ins once passed their cells on as text.
  const isWritten =
    contents.columns !== undefined ||
    Boolean(entry?.traits.programs.length) ||
    (tables.length > 0 && TABLE_BUILTINS.some((name) => name === entry!.name));
  return {
    known,
    result: {
      contents: { ...contents, decimals: contents.decimals ?? inherited },
      isWritten: isWritten || contents.decimals !== undefined,
    },
  };
}

/** The columns of a typed table or a typed form, with the user's choices. `original` is what a form was made from. */
export function columnsOf(
  { contents }: Pick<Dataset, 'contents'>,
  choices: Choices,
  original: Dataset,
): Column[] {
  const { findings, typed, chunks } = contents;
  if (findings?.isOverfull) throw tooManyColumns(original.name ?? 'The table');
  if (findings?.columns.length)
    return findings.columns.map((found) => decideColumn(found, choices, chunks.length));
  return typed!.columns.map((column) => applyChoice(column, choices));
}

/** What a table with no rows has. */
export const emptyColumns = ({ known = [] }: TableSource): Column[] =>
  (known.length > 0 ? distinctNames(known) : ['value']).map((name) => ({
    name,
    type: known === LINE_COLUMNS && name === 'line' ? 'BIGINT' : 'VARCHAR',
  }));
