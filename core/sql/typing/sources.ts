// Reads each kind of stored table into `Rows`.
import { blameJob, shorten, type JobError } from '../../engine/errors.ts';
import { resultPairs } from '../../engine/result/results.ts';
import { UserError } from '../../errors.ts';
import type { Block } from '../../formats/chunk/blocks.ts';
import type { Layout } from '../../formats/chunk/chunk-index.ts';
import { columnsOf } from '../../formats/csv/columns.ts';
import { CsvCursor } from '../../formats/csv/csv-cursor.ts';
import { eachCell, inTableOrder } from '../../formats/export/table-rows.ts';
import { OWN_POINT } from '../../formats/typed/findings.ts';
import { recordsOf, textScanner } from '../../formats/records/records.ts';
import type { Contents, OpenChunk } from '../../formats/types.ts';
import { ORIGIN } from './examine.ts';
import { JsonRows } from './json-rows.ts';
import type { Rows, Slot } from './rows.ts';

export const LINE_COLUMNS = ['file', 'line', 'text'];

/** What a task, or the node for a sample, needs to know to read a table. */
export interface TableSource {
  /** The columns that come first, even if no row has them. */
  known?: string[];
  /** The only columns to read. */
  only?: string[];
  /** For a job's result. With `isWritten`, its text is cells as a file or a program wrote them, and so may be numbers. */
  result?: { contents: Contents; isWritten: boolean };
}

/** A table that import made of typed values. */
const CONVERTED = /\.(?:jsonl?|ndjson|parquet)\.csv$/i;

const fromBytes = (text: string): string => Buffer.from(text, 'latin1').toString();

export class BlockReader {
  readonly #rows: Rows;
  readonly #json: JsonRows;
  readonly #onBadRecord: (error: JobError) => void;
  readonly #slots = new WeakMap<Layout, (Slot | undefined)[]>();

  /** The record is left out if `onBadRecord` returns. */
  constructor(rows: Rows, onBadRecord: (error: JobError) => void) {
    this.#rows = rows;
    this.#json = new JsonRows(rows);
    this.#onBadRecord = onBadRecord;
  }

  read(block: Block): void {
    this.#rows.file = block.file;
    if (block.layout.format === 'csv') this.#readTable(block);
    else if (block.layout.format === 'jsonl') this.#readJson(block);
    else this.#readLines(block);
  }

  #slotsOf({ layout, file }: Block): (Slot | undefined)[] {
    const known = this.#slots.get(layout);
    if (known) return known;
    const slots = this.#rows.slotsOf(columnsOf(layout));
    const isConverted = CONVERTED.test(file) && layout.separator === ',' && !layout.decimals?.includes(',');
    for (const [index, slot] of slots.entries()) {
      const mark = isConverted ? OWN_POINT : (layout.decimals?.[index] ?? '.');
      if (slot && !slot.marks.includes(mark)) slot.marks += mark;
    }
    this.#slots.set(layout, slots);
    return slots;
  }

  #readTable(block: Block): void {
    const { bytes, layout } = block;
    const rows = this.#rows;
    const slots = this.#slotsOf(block);
    const width = layout.columns?.length ?? 0;
    const own = slots.slice(0, width).flatMap((slot, index) => (slot ? [{ slot, index }] : []));
    const fromFolders = (layout.folderCells ?? []).flatMap(([, cell], index) => {
      const slot = slots[width + index];
      return slot ? [{ slot, cell: Buffer.from(cell) }] : [];
    });
    // Read as Latin-1, a cell's place in the text is its place in the bytes.
    const inPlace =
      !layout.padded && layout.escape !== 'backslash' && /^[\t -~]*$/.test(layout.separator ?? '');
    const cursor = new CsvCursor(block, undefined, inPlace ? bytes.toString('latin1') : undefined);
    while (cursor.next()) {
      rows.line = cursor.line;
      try {
        cursor.check();
      } catch (error) {
        this.#refuse(error, inPlace ? fromBytes(cursor.text()) : cursor.text());
        continue;
      }
      for (const { slot, index } of own) {
        const start = inPlace ? cursor.literalStart(index) : -1;
        if (start >= 0) slot.set(bytes, start, cursor.cellEnd(index), ORIGIN.written);
        else slot.setText(inPlace ? fromBytes(cursor.cell(index)) : cursor.cell(index), ORIGIN.written);
      }
      for (const { slot, cell } of fromFolders) slot.set(cell, 0, cell.length, ORIGIN.written);
      rows.add();
    }
  }

  #readJson({ bytes, line, layout }: Block): void {
    const rows = this.#rows;
    for (const records = textScanner(bytes.toString('latin1'), line, layout); records.next();) {
      rows.line = records.line;
      try {
        this.#json.read(bytes, records.start, records.end);
      } catch (error) {
        this.#refuse(error, fromBytes(records.text()));
        continue;
      }
      rows.add();
    }
  }

  #readLines(block: Block): void {
    const rows = this.#rows;
    const [file, line, text] = rows.slotsOf(LINE_COLUMNS);
    const name = Buffer.from(block.file);
    const { bytes, layout } = block;
    const inPlace = layout.recordSeparator
      ? undefined
      : textScanner(bytes.toString('latin1'), block.line, layout);
    for (const records = inPlace ?? recordsOf(block); records.next(); rows.add()) {
      rows.line = records.line;
      file?.set(name, 0, name.length, ORIGIN.text);
      line?.setText(String(records.line), ORIGIN.literal);
      if (inPlace) text?.set(bytes, inPlace.start, inPlace.end, ORIGIN.text);
      else text?.setText(records.text(), ORIGIN.text);
    }
  }

  #refuse(error: unknown, text: string): void {
    if (!(error instanceof UserError) || error.code !== 'bad-record') throw error;
    const { file, line } = this.#rows;
    this.#onBadRecord(blameJob(error, { file, line, text: shorten(text) }));
  }
}

/** Reads a result in the order in which it is printed. It yields how many rows it has just added. */
export async function* readResult(
  rows: Rows,
  { contents, isWritten }: NonNullable<TableSource['result']>,
  open: OpenChunk,
  signal: AbortSignal,
): AsyncGenerator<number, void> {
  const marks = new Map(contents.decimals);
  const origin = isWritten ? ORIGIN.written : ORIGIN.quoted;
  rows.file = 'the result';
  for await (const pairs of resultPairs(contents, open, { signal })) {
    for (const pair of pairs) {
      const cells = new Map<string, unknown>();
      eachCell(pair, (name, cell) => cells.set(name, cell));
      rows.line++;
      const names = cells.size > rows.slots.length ? inTableOrder(cells.keys()) : cells.keys();
      for (const name of names) {
        const slot = rows.slotOf(name);
        slot.marks = marks.get(name) ?? '.';
        slot.setValue(cells.get(name), origin);
      }
      rows.add();
    }
    yield pairs.length;
  }
}
