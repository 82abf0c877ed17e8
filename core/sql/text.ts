// Users' names and values enter SQL only through these.

export const quoted = (name: string): string => `"${name.replaceAll('"', '""')}"`;

/** DuckDB takes a query as a C string, so a zero byte has to be spelled. */
export const literal = (text: string): string =>
  text.includes('\0')
    ? `(${text.split('\0').map(literal).join(' || chr(0) || ')})`
    : `'${text.replaceAll("'", "''")}'`;

export { nameKey } from '../formats/typed/kinds.ts';
