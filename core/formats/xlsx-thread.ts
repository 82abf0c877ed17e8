// Converts a workbook's sheets to CSV, row for row, so that a line's number is its row's. The library reads a
// workbook whole and at one go, so this module runs itself in a thread, with a heap of its own.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { parentPort, Worker, workerData } from 'node:worker_threads';
import { unzipSync, zipSync } from 'fflate';
import readWorkbook from 'read-excel-file/node';
import { fromProblem, toProblem, UserError, type Problem } from '../errors.ts';
import { csvLine, inBuffers } from './csv-text.ts';
import { cellText } from './json.ts';

const HEAP_MB = 1536;

interface Order {
  name: string;
  path: string;
  wantedSheet: string | undefined;
}

interface Sheet {
  sheet: string;
  data: unknown[][];
}

interface Converted {
  sheet: string;
  csv: Uint8Array[];
}

export async function convertInThread(order: Order, signal: AbortSignal): Promise<Converted[]> {
  await using thread = new Worker(new URL(import.meta.url), {
    workerData: { workbookOrder: order },
    resourceLimits: { maxOldGenerationSizeMb: HEAP_MB },
  });
  const [answer] = (await once(thread, 'message', { signal })) as [Converted[] | Problem];
  if (Array.isArray(answer)) return answer;
  throw answer.code === 'unexpected' ? new Error(answer.message) : fromProblem(answer);
}

async function convert({ name, path, wantedSheet }: Order): Promise<Converted[]> {
  const sheets = await readWorkbook(withErrorsAsText(path), { trim: false, parseNumber });
  return chooseSheets(name, sheets, wantedSheet).map(({ sheet, data }) => ({
    sheet,
    csv: [...inBuffers(data, (row) => (row.some(isFilled) ? csvLine(row.map(showCell)) : '\n'))],
  }));
}

/** The library reads an error such as #DIV/0! as an empty cell, which a sum would pass over without a word. */
function withErrorsAsText(path: string): Buffer {
  const parts = unzipSync(readFileSync(path), { filter: ({ name }) => /\.(?:xml|rels)$/i.test(name) });
  for (const [name, bytes] of Object.entries(parts)) {
    const xml = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
    if (!xml.includes(' t="e"')) continue;
    parts[name] = Buffer.from(
      xml.toString('latin1').replace(/(<(?:\w+:)?c\b[^<>]* t=)"e"/g, '$1"str"'),
      'latin1',
    );
  }
  const zip = zipSync(parts, { level: 0 });
  return Buffer.from(zip.buffer, zip.byteOffset, zip.length);
}

/** Excel shows 15 digits and stores 17, so that 0.3 can be 0.30000000000000004. Whole numbers keep all theirs. */
function parseNumber(text: string): string {
  return /^-?\d+$/.test(text) ? text : String(Number(Number(text).toPrecision(15)));
}

function isFilled(cell: unknown): boolean {
  return cell !== null && cellText(cell).trim() !== '';
}

function showCell(cell: unknown): string {
  if (!(cell instanceof Date)) return cellText(cell);
  // A time is stored as a fraction of a day, which leaves it a millisecond out.
  const text = cellText(new Date(Math.round(cell.getTime() / 10) * 10)).replace(
    /(?:T00:00:00)?\.000Z$|Z$/,
    '',
  );
  return text.replace(/^1899-12-30T/, '');
}

function chooseSheets(name: string, sheets: Sheet[], wanted?: string): Sheet[] {
  const list = (some: Sheet[]): string => some.map(({ sheet }) => JSON.stringify(sheet)).join(', ');
  const filled = sheets.filter(({ data }) => data.some((row) => row.some(isFilled)));
  if (wanted === '*') return filled;
  if (wanted !== undefined) {
    const named = sheets.filter(({ sheet }) => sheet.toLowerCase() === wanted.toLowerCase());
    if (named.length > 0) return named;
    throw new UserError('no-such-sheet', `${name} has no sheet "${wanted}". Its sheets are ${list(sheets)}.`);
  }
  if (filled.length <= 1) return filled.length === 1 ? filled : sheets.slice(0, 1);
  // A cover or a page of notes has one column.
  const tables = filled.filter(({ data }) => data.some((row) => row.filter(isFilled).length > 1));
  if (tables.length === 1) return tables;
  throw new UserError(
    'several-sheets',
    `${name} has several sheets: ${list(filled)}. Choose one with --sheet NAME, or all with --sheet "*".`,
    { file: name },
  );
}

const order = (workerData as { workbookOrder?: Order } | null)?.workbookOrder;
if (order)
  void convert(order)
    .catch(toProblem)
    .then((answer) => parentPort?.postMessage(answer));
