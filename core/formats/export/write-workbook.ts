// Saves a table as .xlsx. Rows that one sheet cannot hold go on to the next, under the same header.
import { UserError } from '../../errors.ts';
import { inBuffers } from '../csv/csv-text.ts';
import { cellsUnder, type Pair, type ReadPairs } from './table-rows.ts';
import { cellXml, textCell } from './workbook-cells.ts';
import { SPREADSHEET, STYLE, workbookParts, XML_START } from './workbook-parts.ts';
import { writeZip, type ZipEntry } from './write-zip.ts';

// Excel's limits. The header takes one of a sheet's 2^20 rows.
const SHEET_ROWS_MAX = 2 ** 20 - 1;
const CELL_CHARS_MAX = 32_767;
const WIDTH = { min: 10, max: 60, margin: 2 };

export interface SheetLayout {
  rows: number;
  /** `longest` is a cell's length. With `isNumeric`, a cell of text is saved as a number. */
  columns: { name: string; longest: number; isNumeric: boolean }[];
}

interface Column {
  name: string;
  letters: string;
  width: number;
  isNumeric: boolean;
}

/** A, B, … Z, AA and so on. */
const lettersOf = (index: number): string =>
  (index < 26 ? '' : lettersOf(Math.floor(index / 26) - 1)) + String.fromCharCode(65 + (index % 26));

function columnsOf({ columns }: SheetLayout): Column[] {
  return columns.map(({ name, longest, isNumeric }, index) => {
    const chars = Math.max(name.length, longest);
    if (chars > CELL_CHARS_MAX) {
      const column = name.slice(0, 80);
      throw new UserError(
        'cell-too-long',
        `A cell in the column "${column}" has ${chars} characters, and a workbook's cell holds ${CELL_CHARS_MAX}. Save the result as .csv or .parquet.`,
        { column, length: chars, limit: CELL_CHARS_MAX },
      );
    }
    const width = Math.min(Math.max(chars + WIDTH.margin, WIDTH.min), WIDTH.max);
    return { name, letters: lettersOf(index), width, isNumeric };
  });
}

/** All that comes before a sheet's `rows` rows of data. The header stays in view. */
function sheetStart(columns: Column[], rows: number): string {
  const start = `${XML_START}<worksheet xmlns="${SPREADSHEET}">`;
  if (columns.length === 0) return `${start}<sheetData>`;
  const widths = columns.map(
    ({ width }, index) => `<col min="${index + 1}" max="${index + 1}" width="${width}" customWidth="1"/>`,
  );
  const header = columns.map(({ name, letters }) => textCell(`${letters}1`, name, STYLE.header));
  return (
    `${start}<dimension ref="A1:${columns.at(-1)!.letters}${rows + 1}"/><sheetViews><sheetView workbookViewId="0">` +
    '<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/></sheetView></sheetViews>' +
    `<cols>${widths.join('')}</cols><sheetData><row r="1">${header.join('')}</row>`
  );
}

async function* sheetXml(
  columns: Column[],
  rows: number,
  take: (most: number) => Promise<readonly Pair[]>,
): AsyncGenerator<Uint8Array, void> {
  const cellsOf = cellsUnder(columns.map(({ name }) => name));
  let written = 0;
  const rowXml = (pair: Pair): string => {
    const row = String(++written + 1);
    const cells = cellsOf(pair);
    let xml = `<row r="${row}">`;
    for (let index = 0; index < cells.length; index++) {
      const { letters, isNumeric } = columns[index]!;
      xml += cellXml(letters + row, isNumeric && cells[index] ? Number(cells[index]) : cells[index]);
    }
    return `${xml}</row>`;
  };
  yield Buffer.from(sheetStart(columns, rows));
  while (written < rows) yield* inBuffers(await take(rows - written), rowXml);
  yield Buffer.from('</sheetData></worksheet>');
}

/** A cell that is too long is refused before the first byte. */
export async function* writeWorkbook(
  read: ReadPairs,
  layout: SheetLayout,
  sheetRowsMax = SHEET_ROWS_MAX,
): AsyncGenerator<Uint8Array, void> {
  const columns = columnsOf(layout);
  const batches = read()[Symbol.asyncIterator]();
  let held: readonly Pair[] = [];
  const take = async (most: number): Promise<readonly Pair[]> => {
    if (held.length === 0) held = (await batches.next()).value as readonly Pair[];
    const taken = held.slice(0, most);
    held = held.slice(most);
    return taken;
  };
  const sheets = Array.from({ length: Math.ceil(layout.rows / sheetRowsMax) || 1 }, (_, index): ZipEntry => {
    const rows = Math.min(sheetRowsMax, layout.rows - index * sheetRowsMax);
    return [`xl/worksheets/sheet${index + 1}.xml`, sheetXml(columns, rows, take)];
  });
  const parts = workbookParts(sheets.map(([path]) => path));
  try {
    yield* writeZip([...parts.map(([path, xml]): ZipEntry => [path, [Buffer.from(xml)]]), ...sheets]);
  } finally {
    await batches.return?.();
  }
}
