import { cellText, resultPairs, resultRows } from '../engine/results.ts';
import { UserError } from '../errors.ts';
import { storedRows } from '../formats/stored.ts';
import type { Dataset } from '../storage/entries.ts';
import type { Answers, Rows } from './calls.ts';
import { chunksOf, isResult } from './download.ts';
import type { Services } from './services.ts';

const PAIR_COLUMNS = ['key', 'value'];

function pairsOf(services: Services, dataset: Dataset, signal: AbortSignal): ReturnType<typeof resultPairs> {
  if (!isResult(dataset))
    throw new UserError('not-a-result', "Only a job's result can be searched or ranked.");
  return resultPairs(dataset.contents, chunksOf(services, dataset), { signal });
}

export function rowsAt(
  services: Services,
  dataset: Dataset,
  start: number,
  count: number,
  signal: AbortSignal,
): Promise<Rows> {
  const read = isResult(dataset) ? resultRows : storedRows;
  return read(dataset.contents, chunksOf(services, dataset), start, count, signal);
}

/** The first rows that hold the text, in any letter case. */
export async function rowsHolding(
  services: Services,
  dataset: Dataset,
  text: string,
  count: number,
  signal: AbortSignal,
): Promise<Rows> {
  const pattern = new RegExp(RegExp.escape(text), 'iu');
  const rows: string[][] = [];
  for await (const batch of pairsOf(services, dataset, signal)) {
    for (const pair of batch) {
      const cells = pair.map(cellText);
      if (cells.some((cell) => pattern.test(cell))) rows.push(cells);
    }
    if (rows.length >= count) break;
  }
  return { columns: PAIR_COLUMNS, rows: rows.slice(0, count) };
}

export async function largestValues(
  services: Services,
  dataset: Dataset,
  count: number,
  signal: AbortSignal,
): Promise<Answers['largest']> {
  let best: Answers['largest'] = [];
  for await (const batch of pairsOf(services, dataset, signal)) {
    const floor = best[count - 1]?.value ?? -Infinity;
    for (const [key, value] of batch) {
      const number = typeof value === 'bigint' ? Number(value) : value;
      if (typeof number === 'number' && number > floor && number < Infinity)
        best.push({ key: cellText(key), value: number });
    }
    best = best.sort((a, b) => b.value - a.value).slice(0, count);
  }
  return best;
}
