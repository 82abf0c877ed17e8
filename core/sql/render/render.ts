// Writes the rows of a chunk or a few as text, JSON or Parquet.
import type { TaskResult } from '../../engine/types.ts';
import { kindOf } from '../../formats/typed/kinds.ts';
import type { Column } from '../../formats/typed/table.ts';
import { storableType } from '../storable.ts';
import type { StepContext } from '../tasks/context.ts';
import { answered, answerPath, answerWithJson } from '../tasks/outputs.ts';
import { scanSql, type ScanColumn } from '../tasks/scan.ts';
import { literal, quoted } from '../text.ts';
import { exactText, jsonText } from './values.ts';

export interface Render {
  columns: Column[];
  /** As in `Scan`. */
  places?: [number, number];
  /**
   * Each but `parquet` is a line for each row. `text` has tabs and no header, and `values` is a JSON array of texts.
   * In `written-json`, a column that came from text is the text that was written.
   */
  as: 'text' | 'json' | 'written-json' | 'values' | 'parquet';
}

const TAB = 'chr(9)';
const LINES = "format csv, header false, quote '', escape '', new_line '\\n'";

/** The columns get the names c0, c1 and so on, which no user's name can clash with. */
export const numbered = (columns: Column[], form: 'value' | 'printed' | 'written'): ScanColumn[] =>
  columns.map((column, index) => ({ as: `c${index}`, form, column }));

/** Its cells can hold any character. */
const isFreeText = ({ type, notation }: Column): boolean =>
  notation !== undefined || ['text', 'nested'].includes(kindOf(type));

/** The quoting is that of `csvLine`. */
function printedLines(columns: Column[], scan: string): string {
  const cells = columns.map((column, index) => {
    const cell = `c${index}`;
    if (!isFreeText(column)) return cell;
    const signs = [9, 10, 13].map((code) => `contains(${cell}, chr(${code}))`);
    const needsQuotes = `${signs.join(' or ')} or (contains(${cell}, '"') and starts_with(ltrim(${cell}, ' '), '"'))`;
    return `case when ${needsQuotes} then '"' || replace(${cell}, '"', '""') || '"' else ${cell} end`;
  });
  const isBlank = `ascii(line) <= 44 and not regexp_matches(line, '[^, \\t]')`;
  return `select case when ${isBlank} then '"' || replace(line, ${TAB}, '"' || ${TAB} || '"') || '"' else line end
    from (select concat(${cells.join(`, ${TAB}, `)}) as line from (${scan}))`;
}

function selectFor({ columns, as }: Render, scan: string): string {
  const values = columns.map(({ type }, index) => ({ sql: `c${index}`, type }));
  switch (as) {
    case 'text':
      return printedLines(columns, scan);
    case 'json':
    case 'written-json': {
      const fields = columns.map(
        ({ name }, index) =>
          `${literal(`${index > 0 ? ',' : '{'}${JSON.stringify(name)}:`)}, ${jsonText(values[index]!)}`,
      );
      // A JSON column keeps the line ends between its values.
      return `select replace(replace(concat(${fields.join()}, '}'), chr(10), ' '), chr(13), ' ') from (${scan})`;
    }
    case 'values':
      return `select to_json([${values.map(exactText).join()}]) from (${scan})`;
    case 'parquet': {
      // DuckDB declares a column as required if it can tell that it has no nulls, and all chunks must be declared alike.
      const typed = columns.map(
        ({ name, type }, index) =>
          `if(random() >= 0, cast(c${index} as ${storableType(type)}), null) as ${quoted(name)}`,
      );
      return `select ${typed.join()} from (${scan})`;
    }
  }
}

export async function render(wanted: Render, { database, spec }: StepContext): Promise<TaskResult> {
  if (wanted.as === 'written-json')
    wanted.columns = wanted.columns.map((column) =>
      column.notation ? { ...column, type: 'VARCHAR' } : column,
    );
  const columns = numbered(wanted.columns, wanted.as === 'text' ? 'printed' : 'value');
  const scan = await scanSql(database, spec.scans.flat(), { columns, places: wanted.places });
  await database.copy(
    selectFor(wanted, scan),
    answerPath(spec),
    wanted.as === 'parquet' ? 'format parquet' : LINES,
  );
  return answered(spec);
}

/** Answers whether the rows print as ASCII alone. */
export async function isAscii(columns: Column[], { database, spec }: StepContext): Promise<TaskResult> {
  const texts = numbered(columns.filter(isFreeText), 'printed');
  if (texts.length === 0) return answerWithJson(spec, true);
  const scan = await scanSql(database, spec.scans.flat(), { columns: texts });
  const others =
    await database.rows(`select 1 from (select concat(${texts.map(({ as }) => as).join()}) as line from (${scan}))
    where strlen(line) > length(line) limit 1`);
  return answerWithJson(spec, others.length === 0);
}
