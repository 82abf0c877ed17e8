// A list of columns as one parameter. The jobs read it with `columnList`, which the UI cannot import.

const ITEM = /\s*"((?:[^"]|"")*)"\s*(?=,|$)|[^,]+/g;

const quoted = (name: string): string =>
  /[,"]/.test(name) || name !== name.trim() ? `"${name.replaceAll('"', '""')}"` : name;

export const listOfColumns = (names: string[]): string => names.map(quoted).join(',');

/** Those of the list's names that the table has. */
export function chosenColumns(list: string, columns: string[]): string[] {
  const names = Array.from(
    list.matchAll(ITEM),
    ([item, inner]) => inner?.replaceAll('""', '"') ?? item.trim(),
  );
  return names.filter((name) => columns.includes(name));
}
