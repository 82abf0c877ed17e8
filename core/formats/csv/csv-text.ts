/** One row of CSV with its line end. */
export function csvLine(cells: string[], separator = ','): string {
  const show = separator === ',' ? csvCell : tabCell;
  let line = show(cells[0] ?? '');
  for (let index = 1; index < cells.length; index++) line += separator + show(cells[index]!);
  // Readers pass over a blank row, but this one is a record.
  return isBlankLine(line) ? `${cells.map(quoted).join(separator)}\n` : `${line}\n`;
}

export const isBlankLine = (line: string): boolean => !/[^, \t]/.test(line);

const quoted = (cell: string): string => `"${cell.replaceAll('"', '""')}"`;
// Semicolons and tabs too, because a spreadsheet may take either for the separator.
export const csvCell = (cell: string): string => (/[",;\t\r\n]/.test(cell) ? quoted(cell) : cell);
const tabCell = (cell: string): string => (/^ *"|[\t\r\n]/.test(cell) ? quoted(cell) : cell);

const BATCH_CHARS = 256 * 1024;

/** Joins the items' lines into buffers of a good size. */
export function* inBuffers<Item>(
  items: Iterable<Item>,
  toLine: (item: Item) => string,
): Generator<Buffer, void> {
  let text = '';
  for (const item of items) {
    text += toLine(item);
    if (text.length < BATCH_CHARS) continue;
    yield Buffer.from(text);
    text = '';
  }
  if (text !== '') yield Buffer.from(text);
}
