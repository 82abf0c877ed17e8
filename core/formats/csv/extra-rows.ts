// Finds the rows of a table that are no data: totals, the notes below them, and a row of units. Pure.
import { UserError } from '../../errors.ts';
import type { Layout } from '../chunk/chunk-index.ts';
import { isMissing, readNumber } from './numbers.ts';
import { isNumber, sampleRows, type Head, type Row } from './sample.ts';

/** Nothing else is called this. */
const SURE = String.raw`(?:grand|sub|sous|overall)[ -]?totals?|total (?:général|general|geral|complessivo)|totale (?:generale|complessivo)|(?:gesamt|teil|zwischen|end)(?:ergebnis|summe)|(?:eind|sub)totaal|insgesamt|合计|总计|小计|合計|總計|総計|小計|합계|총합계|소계|(?:общий|промежуточный) итог|итого`;
/** A firm or a film may be called this. */
const LIKELY = String.raw`totals?|totale|totaal|totalt|sum|summe?a?|suma|somme|soma|gesamt|ergebnis|razem|celkem|yhteensä|toplam|汇总|集計|итог|всего`;
const alone = (words: string): RegExp =>
  new RegExp(String.raw`^\P{L}*(?:${words})\s*(?:[(（].*[)）])?\P{L}*$`, 'iu');
const LABELS = {
  sure: alone(SURE),
  likely: alone(LIKELY),
  /** A spreadsheet names a subtotal after its group, as in "Oslo Total". */
  among: new RegExp(String.raw`(?<![\p{Ll}\p{Lu}])(?:${SURE}|${LIKELY})(?![\p{Ll}\p{Lu}])`, 'iu'),
};
/** Finds every label of these words, and more, in UTF-8 that is read a byte a character. Such bytes have no case beyond ASCII. */
const inBytes = (words: string): RegExp =>
  new RegExp(
    Buffer.from(`(?<![a-z])(?:${words})(?![a-z])|GÉNÉRAL|YHTEENSÄ|тог|ТОГ|сего|СЕГО`).toString('latin1'),
    'i',
  );
const IN_BYTES = { sure: inBytes(SURE), any: inBytes(`${SURE}|${LIKELY}`) };
const UNIT =
  /^(?:[([（].*[)\]）]|-|[%‰\p{Sc}]|°[CF]?|(?:[kMGcmµn]?(?:g|m|l|L|s|W|Wh|V|A|J|N|Pa|Hz|B|mol)|t|h|K|min|sec|ppm|ppb|hPa|bar|pcs|lbs?|oz|ft|mph|deg|days?|years?|EUR|USD|GBP|CHF|CNY|JPY|元|个|件)[²³23]?(?:\/\p{L}{1,3}[²³23]?)?)$/u;
const FENCE = /^(?:```|~~~)/;

/** Rounded cells do not add up exactly. */
const SUM_TOLERANCE = 0.01;
/** How many subtotals back a larger group may have begun. */
const GROUPS_BACK_MAX = 100;
const NOTES_MAX = 7;
const LINES_NAMED_MAX = 10;
/** So many rows with a word such as Total show whether it labels subtotals or is part of the data. */
const LABELS_WEIGHED_MAX = 32;

type Label = keyof typeof LABELS | undefined;

function labelOf({ cells }: Row): Label {
  const text = cells.find((cell) => cell !== '' && !isNumber(cell)) ?? '';
  return (['sure', 'likely', 'among'] as const).find((kind) => LABELS[kind].test(text));
}

function numberIn(row: Row, index: number, { decimals }: Layout): number {
  return Number(readNumber(row.cells[index] ?? '', decimals?.[index] === ',' ? ',' : '.'));
}

const isNote = (row: Row): boolean => row.filled === 1 && !row.cells.some(isNumber);

/** The columns that hold numbers in all these rows, but for missing ones. */
export function numberColumns(rows: Row[]): number[] {
  const holdsNumbers = (index: number): boolean => {
    const cells = rows.map((row) => row.cells[index] ?? '').filter((cell) => !isMissing(cell));
    return cells.length > 0 && cells.every(isNumber);
  };
  return [...(rows[0]?.cells.keys() ?? [])].filter(holdsNumbers);
}

export function isUnitsRow(row: Row, below: Row[]): boolean {
  if (!row.cells.every((cell) => cell === '' || UNIT.test(cell))) return false;
  const numeric = numberColumns(below);
  // Letters such as A and B are units only above numbers.
  const fits = (cell: string, index: number): boolean =>
    cell === '' || numeric.includes(index) || cell.length > 2;
  return row.cells.length > 1 && numeric.some((index) => row.cells[index]) && row.cells.every(fits);
}

function isSum(row: Row, sums: number[], layout: Layout): boolean {
  return sums.some((sum, index) => {
    const places = /[.,](\d*)\D*$/.exec(row.cells[index] ?? '')?.[1]!.length ?? 0;
    const slack = Math.max(0.5 * 10 ** -places, Math.abs(sum) * SUM_TOLERANCE);
    const total = numberIn(row, index, layout);
    return sum !== 0 && total !== 0 && Math.abs(sum - total) <= slack;
  });
}

export interface ExtraRows {
  leftOut: Row[];
  /** Labelled as totals beyond doubt, and yet no sum of other rows. */
  doubtful: Row[];
}

/** A total has such a label, and adds up the rows since the start or since an earlier total, or all those below it. */
function totalsAmong(rows: Row[], labels: Label[], layout: Layout, whole: boolean): ExtraRows {
  const found: ExtraRows = { leftOut: [], doubtful: [] };
  const running = { count: 0, sums: layout.columns!.map(() => 0) };
  const starts = [structuredClone(running)];
  const since = ({ sums }: typeof running): number[] => running.sums.map((sum, index) => sum - sums[index]!);
  let top: Row | undefined;
  for (const [place, row] of rows.entries()) {
    const label = labels[place];
    const least = label === 'sure' || found.leftOut.length > 0 ? 1 : 2;
    const ends = (start: typeof running): boolean =>
      running.count - start.count >= least && isSum(row, since(start), layout);
    if (label && [starts[0]!, ...starts.slice(-GROUPS_BACK_MAX)].some(ends)) {
      found.leftOut.push(row);
      starts.push(structuredClone(running));
    } else if (label && label !== 'among' && row === rows[0]) top = row;
    else if (label === 'sure') found.doubtful.push(row);
    else {
      running.count++;
      for (const index of running.sums.keys()) running.sums[index]! += numberIn(row, index, layout) || 0;
    }
  }
  if (top && whole && running.count > 1 && isSum(top, running.sums, layout)) found.leftOut.unshift(top);
  else if (top && labelOf(top) === 'sure') found.doubtful.unshift(top);
  return found;
}

/** Where most rows with such a word add nothing up, it is part of the data, and those that do are chance. */
function findTotals(rows: Row[], layout: Layout, whole: boolean): ExtraRows {
  const labels = rows.map(labelOf);
  const found = totalsAmong(rows, labels, layout, whole);
  if (2 * found.leftOut.length > labels.filter(Boolean).length) return found;
  const last = whole ? rows.findLastIndex((row) => !isNote(row)) : -1;
  const plain = labels.map((label, place) =>
    label === 'sure' || (label === 'likely' && place === last) ? label : undefined,
  );
  return totalsAmong(rows, plain, layout, whole);
}

export interface Line {
  text: string;
  line: number;
}

const rowsOf = (lines: Line[], layout: Layout): Row[] =>
  lines.flatMap(({ text, line }) =>
    sampleRows({ text, whole: true }, layout, 1, 1).map((row) => ({ ...row, line })),
  );

/** Watches the rows of a table that is too long to add up. */
export class LongTable {
  readonly #layout: Layout;
  /** The first rows. */
  readonly #body: Row[];
  /** The lines of rows with a sure label, and of those with another that look like subtotals. */
  readonly #sure: number[] = [];
  readonly #suspects: number[] = [];
  #weighed = 0;

  constructor(layout: Layout, body: Row[]) {
    this.#layout = layout;
    this.#body = body;
  }

  /** A quick test of a row's bytes, read as Latin-1. */
  mayBeLabelled(bytes: string): boolean {
    if (this.#sure.length > LINES_NAMED_MAX) return false;
    return IN_BYTES[this.#weighed < LABELS_WEIGHED_MAX ? 'any' : 'sure'].test(bytes);
  }

  /** `above` gives the rows just before it. */
  weigh(line: Line, above: () => Line[]): void {
    const [row] = rowsOf([line], this.#layout);
    const label = row && labelOf(row);
    if (label === 'sure') this.#sure.push(line.line);
    else if (
      label &&
      this.#weighed++ < LABELS_WEIGHED_MAX &&
      this.#isSubtotal(row, rowsOf(above(), this.#layout))
    )
      this.#suspects.push(line.line);
  }

  /** Gives the lines among the last rows that look like totals, and throws if there are subtotals before them. */
  finish(file: string, tail: Line[]): number[] {
    const doubtful = doubtfulTail(rowsOf(tail, this.#layout), this.#layout, this.#body);
    const areSubtotals = 2 * this.#suspects.length > Math.min(this.#weighed, LABELS_WEIGHED_MAX);
    const lines = [...this.#sure, ...(areSubtotals ? this.#suspects : [])].filter(
      (line) => !doubtful.includes(line),
    );
    if (lines.length === 0) return doubtful;
    throw subtotalsError(
      file,
      lines.sort((a, b) => a - b).map((line) => ({ line })),
    );
  }

  #isSubtotal(row: Row, above: Row[]): boolean {
    const layout = this.#layout;
    const group = above.slice(above.findLastIndex(labelOf) + 1);
    const numeric = numberColumns(group).filter((index) => isNumber(row.cells[index] ?? ''));
    if (numeric.length === 0 || group.length === 0) return false;
    const value = (one: Row, index: number): number => numberIn(one, index, layout) || 0;
    const sum = (rows: Row[], index: number): number =>
      rows.reduce((total, one) => total + value(one, index), 0);
    const addsUp = (rows: Row[]): boolean =>
      numeric.every((index) =>
        isSum(
          row,
          row.cells.map((_, other) => (other === index ? sum(rows, index) : 0)),
          layout,
        ),
      );
    const last = group.at(-1)!;
    /** For each column, the last rows that agree in it. */
    const runs = last.cells.map((cell, index) =>
      group.slice(group.findLastIndex(({ cells }) => cells[index] !== cell) + 1),
    );
    if (addsUp(group) || runs.some((run) => run.length > 1 && addsUp(run))) return true;

    // The group may have begun long before these rows.
    const others = [...this.#body, ...above].filter((one) => !labelOf(one));
    const towers = (index: number): boolean => {
      const size = Math.abs(value(row, index));
      return size > Math.abs(sum(group, index)) && others.every((one) => Math.abs(value(one, index)) < size);
    };
    const hasGap = row.cells.some((cell, index) => cell === '' && others.every(({ cells }) => cells[index]));
    const namesGroup = runs.some((run, index) => {
      const [name, cell = ''] = [last.cells[index]!, row.cells[index]];
      return (
        run.length === above.length &&
        name !== '' &&
        cell.includes(name) &&
        LABELS.likely.test(cell.replace(name, ''))
      );
    });
    return numeric.some(towers) || namesGroup || (hasGap && labelOf(row) === 'likely');
  }
}

function subtotalsError(file: string, rows: { line: number }[]): UserError {
  const lines = rows
    .slice(0, LINES_NAMED_MAX)
    .map(({ line }) => line)
    .join(', ');
  const message = `${file} has rows that add up those above them, as on line ${lines}, and is too large for them all to be found. Delete such rows, or add --totals keep to count them too.`;
  return new UserError('subtotals', message, { file, lines, field: 'totals' });
}

/** `body` is the first rows below the header. */
export function findExtraRows(head: Head, layout: Layout, start: number, body: Row[]): ExtraRows {
  const [first, ...below] = body;
  const units = first && isUnitsRow(first, below) ? [first] : [];
  const isFenced = head.whole && FENCE.test(head.text.trimStart());
  if (!first || !(isFenced || LABELS.among.test(head.text.slice(start))))
    return { leftOut: units, doubtful: [] };
  const rows = sampleRows(head, layout, first.line, Infinity).slice(units.length);
  const fence = isFenced && FENCE.test(rows.at(-1)?.text ?? '') ? [rows.pop()!] : [];
  const { leftOut, doubtful } = findTotals(rows, layout, head.whole);
  if (!head.whole && leftOut.length > 0) throw subtotalsError(head.name, leftOut);
  const after = leftOut.length > 0 ? rows.slice(rows.indexOf(leftOut.at(-1)!) + 1) : [];
  const notes = after.length <= NOTES_MAX && after.every(isNote) && layout.columns!.length > 1 ? after : [];
  return { leftOut: [...units, ...leftOut, ...notes, ...fence], doubtful };
}

/**
 * For the last rows of a table too long to add up. Totals have such a label, and a gap or a number beyond those of
 * the first rows. Gives their lines, and those of the notes below them.
 */
function doubtfulTail(rows: Row[], layout: Layout, body: Row[]): number[] {
  const size = (row: Row, index: number): number => Math.abs(numberIn(row, index, layout)) || 0;
  const standsOut = (last: Row): boolean =>
    last.cells.some(
      (cell, index) => cell === '' || body.every((row) => size(row, index) < size(last, index)),
    );
  const isTotals = (row: Row): boolean =>
    labelOf(row) === 'sure' || (labelOf(row) === 'likely' && standsOut(row));
  const extras = rows.slice(
    rows.findLastIndex((row) => !isTotals(row) && !isNote(row) && !FENCE.test(row.text)) + 1,
  );
  const first = extras.findIndex((row) => isTotals(row) || FENCE.test(row.text));
  return first < 0 ? [] : extras.slice(first).map(({ line }) => line);
}
