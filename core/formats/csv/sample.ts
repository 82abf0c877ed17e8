import { CsvScanner, type Dialect } from './csv-scanner.ts';
import { readNumber } from './numbers.ts';

export interface Row {
  cells: string[];
  /** How many cells are not empty. */
  filled: number;
  line: number;
  nextLine: number;
  after: number;
  text: string;
}

export interface Head {
  name: string;
  /** The start of the file, past any byte order mark. */
  text: string;
  /** Whether that is all of it. */
  whole: boolean;
}

/** The first rows that are not blank. */
export function sampleRows(
  { text, whole }: Omit<Head, 'name'>,
  dialect: Dialect,
  firstLine: number,
  count: number,
): Row[] {
  const scanner = new CsvScanner(text, 1, dialect);
  const rows: Row[] = [];
  while (rows.length < count && scanner.after < text.length) {
    const span = scanner.advance();
    if (span === 'unclosed' || (!whole && scanner.after >= text.length)) break;
    if (span === 'gap' || scanner.line < firstLine) continue;
    const cells = scanner.cells().map((cell) => cell.trim());
    const { line, nextLine, after } = scanner;
    rows.push({ cells, filled: cells.filter(Boolean).length, line, nextLine, after, text: scanner.text() });
  }
  return rows;
}

export const isNumber = (cell: string): boolean => readNumber(cell, '.') !== undefined;
