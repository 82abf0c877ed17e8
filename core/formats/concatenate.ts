// What several datasets hold when they are read as one, each after the other. Pure.
import { LACKING_MAX, LEFT_OUT_NAMED_MAX } from './import/table-survey.ts';
import { storedReading } from './read-options.ts';
import { mergeFindings } from './typed/findings.ts';
import { concatenateColumns } from './typed/widen.ts';
import type { Contents } from './types.ts';

type Header = Pick<Contents, 'columns' | 'laterColumns' | 'lacking' | 'decimals' | 'leftOut'>;

export const namesIn = ({ columns = [], laterColumns = [] }: Contents): string[] => [
  ...columns,
  ...laterColumns,
];

export function leftOutOf(parts: Contents[]): Contents['leftOut'] {
  const all = parts.flatMap(({ leftOut }) => leftOut ?? []);
  if (all.length === 0) return undefined;
  return {
    count: all.reduce((total, { count }) => total + count, 0),
    rows: all.flatMap(({ rows }) => rows).slice(0, LEFT_OUT_NAMED_MAX),
  };
}

/** As one import of all their files would have found it. */
function headerOf(parts: Contents[]): Header {
  const tables = parts.filter(({ columns }) => columns?.length);
  if (tables.length === 0) return {};
  const columns = tables[0]!.columns!;
  const names = new Set(tables.flatMap(namesIn));
  const lacking = new Map(tables.flatMap((table) => table.lacking ?? []).reverse());
  const marks = new Map<string, string>();
  for (const table of tables) {
    const [own, decimals] = [new Set(namesIn(table)), new Map(table.decimals)];
    // File names are in the chunks alone.
    for (const name of names.difference(own))
      if (!lacking.has(name)) lacking.set(name, `upload ${parts.indexOf(table) + 1}`);
    for (const name of own) {
      const mark = decimals.get(name) ?? '.';
      marks.set(name, (marks.get(name) ?? mark) === mark ? mark : '?');
    }
  }
  return {
    columns,
    ...(tables.every(({ files, laterColumns }) => files === 1 || laterColumns) && {
      laterColumns: [...names.difference(new Set(columns))],
    }),
    ...(lacking.size > 0 && { lacking: [...lacking].slice(0, LACKING_MAX) }),
    decimals: [...marks].flatMap(([name, mark]) => (mark === '.' ? [] : [[name, mark === ',' ? ',' : '?']])),
    leftOut: leftOutOf(tables),
  };
}

/** The first one's read options hold. */
export function concatenate(parts: Contents[]): Contents {
  const { reading } = parts[0]!;
  const whole: Contents = {
    reading: { ...reading, hasHidden: parts.some((part) => storedReading(part).hasHidden) },
    files: parts.reduce((total, { files }) => total + files, 0),
    chunks: parts.flatMap(({ chunks }) => chunks),
    ...(parts.every(({ fileStarts }) => fileStarts) && {
      fileStarts: parts.flatMap(({ fileStarts }) => fileStarts!),
    }),
  };
  if (!parts.every(({ typed }) => typed)) return { ...whole, ...headerOf(parts) };
  const columns = concatenateColumns(parts);
  const findings = parts.map((part) => part.findings).reduce(mergeFindings);
  const typed = { version: 1 as const, columns };
  if (!findings) return { ...whole, typed, columns: columns.map(({ name }) => name) };
  const { columns: names, leftOut } = headerOf(parts);
  return { ...whole, typed, findings, columns: names, leftOut };
}
