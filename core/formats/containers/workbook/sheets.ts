// Converts a workbook's sheets to CSV, row for row, so that a line's number is its row's. It runs in the
// converter's process.
import { UserError } from '../../../errors.ts';
import { csvLine, inBuffers } from '../../csv/csv-text.ts';
import { containedName } from '../../names.ts';
import type { ConversionRequest, Pieces } from '../converter-process.ts';
import { openZip } from '../zip.ts';
import { openBook, type Book } from './book.ts';
import { countFilled, isFilled, tooManyCells, type Row, type Rows } from './cells.ts';
import { resolveMerges } from './merges.ts';
import { readSheet, type Sheet } from './sheet.ts';

/** Every line is as wide as the widest, so one stray cell can make a small sheet enormous. */
const CELLS_MAX = 400e6;
const CELLS_NAMED_MAX = 10;

export async function* sheetsAsCsv({
  name,
  path,
  wantedSheet,
  headerRow,
}: ConversionRequest & { kind: 'workbook' }): AsyncGenerator<Pieces['workbook'], void> {
  using archive = await openZip(path);
  const sheets = await chooseSheets(name, await openBook(name, archive), wantedSheet);
  for (const sheet of sheets) requireResults(name, sheet);
  for (const { name: sheet, rows, merges } of sheets) {
    resolveMerges(rows, merges, headerRow, { file: name, sheet });
    yield sheets.length > 1 ? `${name}/${containedName(sheet)}.csv` : `${name}.csv`;
    yield* csvOf(name, rows);
  }
}

function csvOf(file: string, rows: Rows): Iterable<Buffer> {
  const width = rows.reduce((widest, row) => Math.max(widest, row?.length ?? 0), 0);
  if (width * rows.length > CELLS_MAX) throw tooManyCells(file);
  const cells = Array<string>(width).fill('');
  // With just so many commas and no other sign, no cell needs quotes.
  const plain = new RegExp(`^[^",;\\t\\r\\n]*(?:,[^",;\\t\\r\\n]*){${Math.max(0, width - 1)}}$`);
  return inBuffers(rows, (row: Row | undefined) => {
    if (!row?.some(isFilled)) return '\n';
    const line = row.join(',') + ','.repeat(width - row.length);
    if (plain.test(line)) return `${line}\n`;
    for (let column = 0; column < width; column++) cells[column] = row[column] ?? '';
    return csvLine(cells);
  });
}

const listed = (sheets: { name: string }[]): string =>
  sheets.map(({ name }) => JSON.stringify(name)).join(', ');

async function chooseSheets(file: string, book: Book, wanted: string | undefined): Promise<Sheet[]> {
  const isNamed = wanted !== undefined && wanted !== '*';
  const candidates = book.sheets.filter(
    ({ name }) => !isNamed || name.toLowerCase() === wanted.toLowerCase(),
  );
  if (isNamed && candidates.length === 0) {
    const sheets = listed(book.sheets.filter(({ path }) => path));
    throw new UserError('no-such-sheet', `${file} has no sheet "${wanted}". Its sheets are ${sheets}.`, {
      file,
      sheet: wanted,
      sheets,
      field: 'sheet',
    });
  }
  const sheets: Sheet[] = [];
  for (const { name, path } of candidates) if (path) sheets.push(await readSheet(book, name, path));
  if (sheets.length === 0) {
    const sheet = candidates[0]!.name;
    const message = `The sheet "${sheet}" of ${file} is a chart or the like, and has no cells. Use the sheet that holds the data.`;
    throw new UserError('sheet-no-cells', message, { file, sheet, field: 'sheet' });
  }
  if (isNamed) return sheets;
  const filled = sheets.filter(
    ({ rows, unsaved }) => unsaved.length > 0 || rows.some((row) => row?.some(isFilled)),
  );
  if (wanted === '*') return filled;
  if (filled.length <= 1) return filled.length === 1 ? filled : sheets.slice(0, 1);
  // A cover or a page of notes has one column.
  const tables = filled.filter(({ rows }) => rows.some((row) => countFilled(row) > 1));
  if (tables.length === 1) return tables;
  throw new UserError(
    'several-sheets',
    `${file} has several sheets: ${listed(filled)}. Choose one with --sheet NAME, or all with --sheet "*".`,
    { file, sheets: listed(filled), field: 'sheet' },
  );
}

/** Programs that write workbooks often leave the formulas for a spreadsheet to work out. */
function requireResults(file: string, { name: sheet, unsaved, placeholders }: Sheet): void {
  const all = unsaved.length > 0 ? unsaved : placeholders;
  if (all.length === 0) return;
  const cells =
    all.length > CELLS_NAMED_MAX
      ? `${all.slice(0, CELLS_NAMED_MAX - 1).join(', ')} … ${all.at(-1)}`
      : all.join(', ');
  const [fault, lack, remedy] =
    all === unsaved
      ? ['missing', 'no saved result', ', such as Excel or LibreOffice, and save it']
      : [
          'zeros',
          '0 in place of a saved result',
          ', recalculate it (Ctrl+Shift+F9 in LibreOffice) and save it',
        ];
  const message = `${file} has formulas with ${lack} in the sheet "${sheet}": ${cells}. Open it in a spreadsheet${remedy}.`;
  throw new UserError('unsaved-formulas', message, { file, sheet, cells, fault });
}
