// The columns of a query's result. One that comes straight from a stored table keeps what is known of it.
import { isDeepStrictEqual } from 'node:util';
import type { Column } from '../../formats/typed/table.ts';
import type { Described } from '../database.ts';
import { withoutNullType } from '../storable.ts';
import { nameKey } from '../text.ts';
import { columnNamed, isWritten, withoutSizes } from './columns.ts';
import { outputIndex, sourcesOf, type Query } from './query.ts';

type Meaning = Pick<Column, 'type' | 'notation' | 'problem'>;

/** Only for an output whose cells are a stored column's text. Null for one that has no cells at all. */
function meaningOf(query: Query, output: number): Meaning | null | undefined {
  if (query.kind === 'ordered') return meaningOf(query.input, output);
  if (query.kind === 'set') {
    const all = query.children.map((child) => meaningOf(child, output)).filter((meaning) => meaning !== null);
    return all.every((meaning) => isDeepStrictEqual(meaning, all[0])) ? all[0] : undefined;
  }
  const { column_names: [alias, name] = [], literal } = query.outputs[output]!;
  if (literal?.kind === 'NULL_LITERAL') return null;
  const source = sourcesOf(query.from).find((each) => each.alias === alias);
  if (source?.kind === 'derived') return meaningOf(source.query, outputIndex(name!));
  const column = source?.kind === 'stored' ? columnNamed(source.table, name!) : undefined;
  if (!column || (column.type !== 'VARCHAR' && !isWritten(name!))) return undefined;
  const { name: _name, ...meaning } = withoutSizes(column);
  return meaning;
}

/** A repeated name gets a number, as in a file that DuckDB writes. */
export function resultColumns(described: Described[], query: Query | undefined): Column[] {
  const given = new Set(described.map(({ name }) => nameKey(name)));
  const taken = new Set<string>();
  return described.map(({ name: wanted, type }, index) => {
    let name = wanted;
    for (let number = 1; taken.has(nameKey(name)) || (name !== wanted && given.has(nameKey(name))); number++)
      name = `${wanted}_${number}`;
    taken.add(nameKey(name));
    return { name, type: withoutNullType(type), ...(query && type === 'VARCHAR' && meaningOf(query, index)) };
  });
}
