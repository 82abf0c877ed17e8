import { compileFunction } from 'node:vm';
import { UserError } from '../../errors.ts';
import type { Block } from '../chunk/blocks.ts';
import type { Layout } from '../chunk/chunk-index.ts';
import { columnsOf, listColumns, looseName, noSuchColumn } from './columns.ts';
import { objectLiteral } from '../object-literal.ts';
import { CsvScanner, lineSet } from './csv-scanner.ts';
import { decodeText, type Cells, type Cursor, type Select } from '../records/cursor.ts';
import { currencyOf, isMissing, readNumber, readPlainNumber, type DecimalMark } from './numbers.ts';

type Method = 'cell' | 'number' | 'exact' | 'auto';
type Row = Record<string, unknown>;
type BuildRow = (cursor: CsvCursor) => Row;

const LOOKS_LIKE_TOTALS =
  'This row looks like totals, which would be counted twice, or a note below them. Delete it, leave it out with ' +
  '--skip-bad-records, or keep it with --totals keep.';
const HAS_BACKSLASHES =
  'This row has a backslash before a quote, which the first rows did not. Add --escape backslash, or --escape quote if it is plain text.';
const POINT = 0x2e;
const LONG_DECIMAL = /^-?\d+\.\d+(?:e[+-]?\d+)?$/i;

export class CsvCursor extends CsvScanner implements Cursor<Row> {
  readonly #columns: string[];
  readonly #decimals: string;
  readonly #build: BuildRow;
  readonly #doubtful: ReadonlySet<number> | undefined;
  readonly #layout: Layout;

  constructor(block: Block, select?: Cells, text = decodeText(block.bytes)) {
    super(text, block.line, block.layout, block.bytes);
    this.#columns = block.layout.columns ?? [];
    this.#decimals = block.layout.decimals ?? '';
    this.#doubtful = lineSet(block.layout.doubtfulLine);
    this.#layout = block.layout;
    this.#build = rowBuilder(block, select);
  }

  value(): Row {
    this.check();
    return this.#build(this);
  }

  /** Splits the row, and throws if it is a bad record. */
  check(): void {
    if (this.#doubtful?.has(this.line))
      throw new UserError('bad-record', LOOKS_LIKE_TOTALS, { fault: 'totals' });
    if (this.backslashLine === this.line && !this.#layout.escape)
      throw new UserError('bad-record', HAS_BACKSLASHES, { fault: 'backslash' });
    if (this.split() !== this.#columns.length) this.#checkExtraCells();
  }

  number(index: number): number | null {
    const plain = this.#plainNumber(index);
    return Number.isNaN(plain) ? this.#asNumber(index, this.#readLoosely(index)) : plain;
  }

  exact(index: number): number | bigint | null {
    const value = this.auto(index);
    return typeof value === 'string' ? this.#asNumber(index, value) : value;
  }

  /** A cell that the file's folders give. Its `index` follows those of the file's own columns. */
  folderCell(index: number, as: Method): unknown {
    if (as === 'cell') return this.#text(index);
    const value = this.#readLoosely(index);
    return as === 'auto' || (as === 'exact' && typeof value === 'bigint')
      ? value
      : this.#asNumber(index, value);
  }

  #text(index: number): string {
    const width = this.#columns.length;
    return index < width ? this.cell(index) : this.#layout.folderCells![index - width]![1];
  }

  #asNumber(index: number, value: number | bigint | string | null): number | null {
    if (typeof value !== 'string') return typeof value === 'bigint' ? Number(value) : value;
    if (isMissing(value)) return null;
    throw this.#badCell(index, 'is not a number. Correct the cell or empty it.', { fault: 'cell' });
  }

  auto(index: number): number | bigint | string | null {
    const plain = this.#plainNumber(index);
    return Number.isNaN(plain) ? this.#readLoosely(index) : plain;
  }

  #plainNumber(index: number): number {
    const start = this.edges[2 * index]!;
    const end = this.edges[2 * index + 1]!;
    return readPlainNumber(
      this.source,
      start < 0 ? ~start : start,
      end,
      this.#decimals.charCodeAt(index) === POINT,
    );
  }

  #readLoosely(index: number): number | bigint | string | null {
    const mark = (this.#decimals[index] ?? '.') as DecimalMark;
    const cell = this.#text(index);
    if (cell.trim() === '') return null;
    if (mark === '.' && LONG_DECIMAL.test(cell)) return Number(cell);
    const value = /[\d０-９]|inf/i.test(cell) ? readNumber(cell, mark) : undefined;
    if (value !== undefined) this.#checkCurrency(index, cell);
    if (value !== 'ambiguous') return value ?? cell;
    throw this.#badCell(index, 'could be a decimal or thousands. Add --decimal "." or --decimal ",".', {
      fault: 'number',
      field: 'decimal',
    });
  }

  #checkCurrency(index: number, cell: string): void {
    const usual = this.#layout.currencies?.[index];
    const currency = usual && currencyOf(cell);
    if (!currency || currency === usual) return;
    const text = `is in ${currency}, and others are in ${usual}. Convert them to one currency, or add --currencies ignore.`;
    throw this.#badCell(index, text, { fault: 'currency', currency, usual });
  }

  /** Separators at the end of a row are harmless. Any other difference from the header shifts or loses data. */
  #checkExtraCells(): void {
    const cells = this.cells();
    const width = this.#columns.length;
    if (cells.length > width && cells.slice(width).every((cell) => cell.trim() === '')) return;
    throw new UserError(
      'bad-record',
      `This row has ${cells.length} ${cells.length === 1 ? 'cell' : 'cells'}, but the header has ${width} ` +
        `(${listColumns(this.#columns)}). Correct the row, or name the right --separator or --header-line.`,
      { fault: 'width', cells: cells.length, width, columns: listColumns(this.#columns) },
    );
  }

  #badCell(index: number, text: string, detail: Record<string, string>): UserError {
    const [cell, column] = [this.#text(index).slice(0, 80), columnsOf(this.#layout)[index]!];
    return new UserError('bad-record', `${JSON.stringify(cell)} in the column "${column}" ${text}`, {
      cell,
      column,
      ...detail,
    });
  }
}

const buildersBySource = new Map<string, BuildRow>();
const lastBuilders = new WeakMap<Layout, { select?: Cells; build: BuildRow }>();

/** An object literal makes a row several times faster than a loop over the names, so one is compiled. */
function rowBuilder({ layout, file }: Block, select?: Cells): BuildRow {
  const last = lastBuilders.get(layout);
  if (last && last.select === select) return last.build;
  const source =
    !select || Array.isArray(select) ? plainRow(layout, select) : selectedCells(layout, select, file);
  const build = buildersBySource.get(source) ?? (compileFunction(`return ${source}`, ['cursor']) as BuildRow);
  buildersBySource.set(source, build);
  lastBuilders.set(layout, { select, build });
  return build;
}

const cellCode = ({ columns = [] }: Layout, index: number, method: Method): string =>
  index < columns.length ? `cursor.${method}(${index})` : `cursor.folderCell(${index}, '${method}')`;

function plainRow(layout: Layout, only?: string[]): string {
  const cells = columnsOf(layout).map((name, index): [string, string] => [
    name,
    cellCode(layout, index, 'cell'),
  ]);
  return objectLiteral(cells.filter(([name]) => only?.includes(name) ?? true));
}

function selectedCells(layout: Layout, select: Select, file: string): string {
  return objectLiteral(
    Object.entries(select).map(([name, choice]) => {
      const { column, as } = typeof choice === 'string' ? { column: name, as: choice } : choice;
      if (as === 'row') return [name, plainRow(layout)];
      const method = as === 'number' || as === 'exact' || as === 'auto' ? as : 'cell';
      return [name, cellCode(layout, findColumn(columnsOf(layout), column, file), method)];
    }),
  );
}

function findColumn(columns: string[], wanted: string, file: string): number {
  if (columns.includes(wanted)) return columns.indexOf(wanted);
  const near = columns.filter((name) => looseName(name) === looseName(wanted));
  if (near.length === 1) return columns.indexOf(near[0]!);
  throw noSuchColumn(file, wanted, columns);
}
