// What the form reads from a query's text as it is typed. The node's parser has the last word.

const STRINGS_AND_COMMENTS = /'[^']*'|--.*|\/\*[^]*?\*\/|\$(\w*)\$[^]*?\$\1\$/.source;
const TOKEN = new RegExp(
  `${STRINGS_AND_COMMENTS}|"(?<quoted>(?:[^"]|"")*)"|(?<word>\\$?[\\p{L}\\p{N}_]+)`,
  'gu',
);

const tokensOf = (text: string): Partial<Record<'quoted' | 'word', string>>[] =>
  Array.from(text.matchAll(TOKEN), ({ groups }) => groups!);

/** The names of its `$name` parameters, each once. */
export function paramNamesOf(text: string): string[] {
  return [...new Set(tokensOf(text).flatMap(({ word }) => (word?.startsWith('$') ? word.slice(1) : [])))];
}

/** Those of the names that the query has, in any letter case. */
export function namesUsed(text: string, names: string[]): string[] {
  const used = new Set(
    tokensOf(text).map(({ word, quoted }) => (word ?? quoted?.replaceAll('""', '"'))?.toLowerCase()),
  );
  return names.filter((name) => used.has(name.toLowerCase()));
}

/** The words that DuckDB does not take as a bare name. */
const RESERVED = new Set(
  `all analyse analyze and anti any array as asc asof asymmetric at authorization binary both by case
  cast check collate collation column columns concurrently constraint create cross default deferrable
  desc describe distinct do else end except false fetch for foreign freeze from full generated glob
  group having ilike in initially inner intersect into is isnull join lambda lateral leading left like
  limit map natural not notnull null offset on only or order outer overlaps pivot pivot_longer
  pivot_wider placing positional primary qualify references returning right select semi show similar
  some struct summarize symmetric table tablesample then to trailing true try_cast tuple union unique
  unpack unpivot using variadic verbose when where window with`.split(/\s+/),
);

/** A table's or a column's name as a query has to write it. */
export function sqlName(name: string): string {
  const isBare = /^[\p{L}_][\p{L}\p{N}_]*$/u.test(name) && !RESERVED.has(name.toLowerCase());
  return isBare ? name : `"${name.replaceAll('"', '""')}"`;
}
