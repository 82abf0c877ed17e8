// Converts a workbook's sheets to CSV, row for row, so that a line's number is its row's.
import { Readable } from 'node:stream';
import { finished } from 'node:stream/promises';
import readWorkbook from 'read-excel-file/node';
import { UserError } from '../errors.ts';
import { csvLine, inBuffers } from './csv-text.ts';
import { cellText } from './json.ts';
import { containedName } from './names.ts';
import type { SourceFile } from './source.ts';
import type { FileStream, Reading } from './types.ts';
import { spool, type Workspace } from './workspace.ts';
import { entryBytes, openZip } from './zip.ts';

/** A workbook is read whole, so its XML has to fit in memory. */
const XML_BYTES_MAX = 400 * 2 ** 20;

interface Sheet {
  sheet: string;
  data: unknown[][];
}

export async function* convertWorkbook(
  { name, source }: SourceFile,
  reading: Reading,
  workspace: Workspace,
): AsyncGenerator<FileStream, void> {
  if ((await source.peek(2)).toString('latin1') !== 'PK') {
    throw new UserError(
      'old-workbook',
      `${name} is an old Excel file or has a password. Save it as a plain .xlsx or as CSV.`,
    );
  }
  await using copy = await spool(name, source, workspace);
  await checkArchive(name, copy.path);
  const sheets = chooseSheets(
    name,
    await readWorkbook(copy.path, { trim: false, parseNumber }),
    reading.sheet,
  );
  for (const { sheet, data } of sheets) {
    const lines = inBuffers(data, (row) => (row.some(isFilled) ? csvLine(row.map(showCell)) : '\n'));
    yield {
      name: sheets.length > 1 ? `${name}/${containedName(sheet)}.csv` : `${name}.csv`,
      bytes: Readable.from(lines),
    };
  }
}

/** Expanding each entry once shows that its stated size is true and that it is not damaged. */
async function checkArchive(name: string, path: string): Promise<void> {
  using archive = await openZip(path);
  const parts = archive.entries.filter((entry) => /\.(?:xml|rels)$/i.test(entry.fileNameRaw.toString()));
  if (parts.reduce((sum, entry) => sum + entry.uncompressedSize, 0) > XML_BYTES_MAX) {
    throw new UserError(
      'workbook-too-large',
      `${name} expands to over ${XML_BYTES_MAX / 2 ** 20} MB. Save it as CSV.`,
    );
  }
  for (const entry of parts) await finished(Readable.from(entryBytes(archive.zip, entry)).resume());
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
