import { ByteWriter, ParquetWriter, schemaFromColumnData, type BasicType } from 'hyparquet-writer';
import { cellText } from '../json/json.ts';
import { holdsNumbers } from './numerals.ts';
import { cellsUnder, type CellType, type ReadPairs } from './table-rows.ts';

const ROW_GROUP_CELLS = 250_000;

const only =
  (...allowed: CellType[]) =>
  (types: Set<CellType>): boolean =>
    types.isSubsetOf(new Set(allowed));

/** A column of numbers that were found in text has them as text still, and '' for no value. */
const asNumber =
  (convert: (cell: string) => unknown) =>
  (cell: unknown): unknown =>
    cell === '' ? null : convert(cell as string);

/** The first type that holds everything in a column exactly. Any other mixture is written as text. */
const TYPES: {
  type: BasicType;
  holds: (types: Set<CellType>) => boolean;
  convert?: (cell: unknown) => unknown;
}[] = [
  { type: 'INT64', holds: only('integer', 'bigint'), convert: asNumber(BigInt) },
  { type: 'DOUBLE', holds: holdsNumbers, convert: asNumber(Number) },
  { type: 'BOOLEAN', holds: only('boolean') },
  { type: 'TIMESTAMP', holds: only('date'), convert: (cell) => BigInt(Number(cell)) },
  { type: 'BYTE_ARRAY', holds: only('bytes') },
];

export async function* writeParquet(
  read: ReadPairs,
  found: Map<string, Set<CellType>>,
): AsyncGenerator<Uint8Array, void> {
  // A file with no column at all is not valid.
  const columns = [...(found.size > 0 ? found : new Map([['key', new Set<CellType>()]]))].map(
    ([name, types]) => {
      const exact = TYPES.find(({ holds }) => types.size > 0 && holds(types));
      const { type, convert } = exact ?? { type: 'STRING' as const, convert: cellText };
      return { name, type, convert, data: [] as unknown[] };
    },
  );
  const bytes = new ByteWriter();
  const writer = new ParquetWriter({ writer: bytes, schema: schemaFromColumnData({ columnData: columns }) });
  const takeBytes = (): Uint8Array => {
    const taken = bytes.getBytes().slice();
    bytes.index = 0;
    return taken;
  };
  const writeGroup = async (): Promise<void> => {
    await writer.write({ columnData: columns, rowGroupSize: ROW_GROUP_CELLS });
    for (const column of columns) column.data = [];
  };
  const cellsOf = cellsUnder(columns.map(({ name }) => name));
  for await (const pairs of read()) {
    for (const pair of pairs) {
      for (const [index, cell] of cellsOf(pair).entries()) {
        const { data, convert } = columns[index]!;
        data.push(cell !== null && convert ? convert(cell) : cell);
      }
    }
    if (columns[0]!.data.length * columns.length < ROW_GROUP_CELLS) continue;
    await writeGroup();
    yield takeBytes();
  }
  await writeGroup();
  await writer.finish();
  yield takeBytes();
}
