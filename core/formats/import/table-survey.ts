// What the tables of one import have in common. Pure.
import type { Layout } from '../chunk/chunk-index.ts';
import { columnsOf, looseName } from '../csv/columns.ts';
import type { Contents } from '../types.ts';
import type { Cut } from './cutter.ts';

export const LEFT_OUT_NAMED_MAX = 100;
export const LACKING_MAX = 200;
const SHOWN_CHARACTERS_MAX = 200;
/** Files with names of their own would otherwise make this, and the dataset's entry, grow without end. */
const NAMES_MAX = 16_384;

export class TableSurvey {
  /** By `looseName`. */
  readonly #columns = new Map<string, { name: string; decimal?: string; currency?: string }>();
  readonly #leftOut: NonNullable<Contents['leftOut']> = { count: 0, rows: [] };
  readonly #names = new Set<string>();
  readonly #lacking = new Map<string, string>();
  readonly #earlier: Map<string, string>;
  #firstFile: string | undefined;
  #firstColumns: string[] | undefined;

  /** `earlier` are the columns of the dataset that these tables are appended to. */
  constructor(earlier: string[] = []) {
    this.#earlier = new Map(earlier.toReversed().map((name) => [looseName(name), name]));
  }

  /** Spells a table's columns as earlier tables did, and holds it to their currencies. */
  add({ name: file, layout, leftOut = [] }: Cut): void {
    if (!layout.columns?.length) return;
    layout.columns = layout.columns.map((_, index) => this.#align(layout, index));
    this.#firstColumns ??= columnsOf(layout);
    this.#noteLacking(file, columnsOf(layout));
    for (const name of columnsOf(layout)) if (this.#names.size <= NAMES_MAX) this.#names.add(name);
    this.#leftOut.count += leftOut.length;
    for (const { line, text } of leftOut.slice(0, LEFT_OUT_NAMED_MAX - this.#leftOut.rows.length))
      this.#leftOut.rows.push({ file, line, text: text.slice(0, SHOWN_CHARACTERS_MAX).toWellFormed() });
  }

  findings(): Pick<Contents, 'columns' | 'laterColumns' | 'lacking' | 'decimals' | 'leftOut'> {
    if (!this.#firstColumns) return {};
    const unusual = [...this.#columns.values()].filter(({ decimal }) => decimal !== '.');
    return {
      columns: this.#firstColumns,
      ...(this.#names.size <= NAMES_MAX && {
        laterColumns: [...this.#names.difference(new Set(this.#firstColumns))],
      }),
      ...(this.#lacking.size > 0 && { lacking: [...this.#lacking] }),
      decimals: unusual.map(({ name, decimal }) => [name, decimal === ',' ? ',' : '?']),
      ...(this.#leftOut.count > 0 && { leftOut: this.#leftOut }),
    };
  }

  #noteLacking(file: string, columns: string[]): void {
    if (this.#lacking.size >= LACKING_MAX) return;
    const own = new Set(columns);
    const added = this.#firstFile === undefined ? [] : own.difference(this.#names);
    this.#firstFile ??= file;
    for (const [names, from] of [
      [this.#names.difference(own), file],
      [added, this.#firstFile],
    ] as const) {
      for (const name of names)
        if (this.#lacking.size < LACKING_MAX && !this.#lacking.has(name))
          this.#lacking.set(name, from.slice(-SHOWN_CHARACTERS_MAX).toWellFormed());
    }
  }

  #align(layout: Layout, index: number): string {
    const columns = layout.columns!;
    const name = columns[index]!;
    const key = looseName(name);
    const decimal = layout.decimals?.[index];
    const currency = layout.currencies?.[index];
    const known = this.#columns.get(key);
    // A table may have both `a` and `A`.
    const isOneOfTwo = (): boolean => columns.some((other) => other !== name && looseName(other) === key);
    if (!known) {
      const spelled = this.#earlier.has(key) && !isOneOfTwo() ? this.#earlier.get(key)! : name;
      if (this.#columns.size < NAMES_MAX) this.#columns.set(key, { name: spelled, decimal, currency });
      return spelled;
    }
    if (known.decimal !== decimal) known.decimal = '?';
    if (known.name !== name && isOneOfTwo()) return name;
    if (currency) layout.currencies![index] = known.currency ??= currency;
    return known.name;
  }
}
