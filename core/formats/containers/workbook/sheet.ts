// Reads the cells of one sheet from its XML.
import type { Book } from './book.ts';
import { cellName, columnOf, rangeOf, rowOf, type Range, type Rows } from './cells.ts';
import { CELL_START, takePlainCells, type CellTaker } from './plain-cells.ts';
import { isoText, numberText } from './shown.ts';
import { unescapeControls, type Attributes, type XmlReader } from './xml.ts';

/** Twice what Excel has, since other programs write past its last row. */
const ROWS_MAX = 2 ** 21;
const COLUMNS_MAX = 2 ** 14;

export interface Sheet {
  name: string;
  rows: Rows;
  merges: Range[];
  /** The cells whose formula has no saved result. */
  unsaved: string[];
  /** The cells whose formula has a 0 that only stands in for its result. */
  placeholders: string[];
}

export async function readSheet(book: Book, name: string, path: string): Promise<Sheet> {
  const reader = new SheetReader(book);
  await book.readPart(path, reader);
  const { rows, merges, unsaved, zeros, hasResults } = reader;
  // XlsxWriter saves 0 for every formula, and leaves the real results to the spreadsheet.
  return { name, rows, merges, unsaved, placeholders: book.wantsCalculation && !hasResults ? zeros : [] };
}

class SheetReader implements XmlReader, CellTaker {
  readonly rows: Rows = [];
  readonly merges: Range[] = [];
  readonly unsaved: string[] = [];
  /** The formulas that came to 0, until one has another result. */
  readonly zeros: string[] = [];
  hasResults = false;
  readonly shortcut = {
    start: CELL_START,
    take: (xml: string, at: number): number => (this.#isRowNumbered ? takePlainCells(xml, at, this) : at),
  };
  readonly #book: Book;
  #row = -1;
  #isRowNumbered = false;
  #column = -1;
  #cell: Attributes | undefined;
  #stored: string | undefined;
  #isFormula = false;
  #inValue = false;
  #inPhonetics = false;

  constructor(book: Book) {
    this.#book = book;
  }

  open(element: string, attributes: () => Attributes): void {
    if (element === 'c') this.#openCell(attributes());
    else if (element === 'v' || element === 't') {
      this.#inValue = !this.#inPhonetics;
      this.#stored ??= '';
    } else if (element === 'is') this.#stored = '';
    else if (element === 'f') this.#isFormula = true;
    else if (element === 'rPh') this.#inPhonetics = true;
    else if (element === 'row') {
      // Rows and cells may leave out their places, and then follow one another.
      const { r } = attributes();
      this.#isRowNumbered = r !== undefined;
      this.#row = r === undefined ? this.#row + 1 : Number(r) - 1;
      this.#column = -1;
    } else if (element === 'mergeCell') this.merges.push(rangeOf(attributes().ref ?? ''));
  }

  text(text: string): void {
    if (this.#inValue) this.#stored += text;
  }

  close(element: string): void {
    this.#inValue = false;
    if (element === 'c') this.#closeCell(this.#cell!.t, this.#cell!.s);
    else if (element === 'rPh') this.#inPhonetics = false;
  }

  takeRow(row: number): void {
    this.#row = row;
    this.#column = -1;
  }

  takeCell(
    column: number,
    stored: string,
    type: string | undefined,
    style: string | undefined,
    isFormula: boolean,
  ): void {
    this.#column = column;
    this.#stored = stored;
    this.#isFormula = isFormula;
    this.#closeCell(type, style);
  }

  #openCell(cell: Attributes): void {
    this.#cell = cell;
    this.#column = cell.r === undefined ? this.#column + 1 : columnOf(cell.r);
    if (cell.r !== undefined && !this.#isRowNumbered) this.#row = rowOf(cell.r);
    this.#stored = undefined;
    this.#isFormula = false;
  }

  #closeCell(type: string | undefined, style: string | undefined): void {
    const [row, column, stored] = [this.#row, this.#column, this.#stored];
    if (!(row >= 0 && row < ROWS_MAX && column >= 0 && column < COLUMNS_MAX))
      throw new Error('a cell lies outside its sheet');
    if (this.#isFormula) {
      // Only a formula that gives text can have an empty result.
      const isText = type === 'str' || type === 'inlineStr';
      if (stored === undefined || (stored === '' && !isText)) this.unsaved.push(cellName(row, column));
      else if (stored !== '0' || type === 'b' || type === 's') this.hasResults = true;
      else if (!this.hasResults) this.zeros.push(cellName(row, column));
    }
    const text = stored && this.#textOf(stored, type, style);
    if (!text) return;
    const cells = (this.rows[row] ??= []);
    if (cells[column] !== undefined) throw new Error(`it has two cells ${cellName(row, column)}`);
    cells[column] = text;
  }

  #textOf(stored: string, type: string | undefined, style: string | undefined): string {
    switch (type) {
      case undefined:
      case '':
      case 'n':
        return (this.#book.numberWriters[Number(style ?? 0)] ?? numberText)(stored);
      case 's': {
        const text = this.#book.strings[Number(stored)];
        if (text === undefined)
          throw new Error(`the text of ${cellName(this.#row, this.#column)} is missing`);
        return text;
      }
      case 'b':
        return String(stored === '1' || stored === 'true');
      case 'd':
        return isoText(stored);
      // Text, or an error such as #DIV/0!, which a sum must not pass over as it would an empty cell.
      default:
        return unescapeControls(stored);
    }
  }
}
