// Reads and writes a Parquet file's footer, so that row groups can move between files as they are. Pure.
// The numbered fields are those of parquet.thrift, in the format's specification.
import { ByteWriter } from 'hyparquet-writer/src/bytewriter.js';
import { serializeTCompactProtocol, ThriftStruct } from 'hyparquet-writer/src/thrift.js';
import { deserializeTCompactProtocol } from 'hyparquet/src/thrift.js';
import { PARQUET_MAGIC, PARQUET_TRAILER_BYTES } from '../chunk/chunk-index.ts';

// oxlint-disable-next-line typescript/no-explicit-any
type Struct = Record<`field_${number}`, any>;

const THRIFT = { true: 1, false: 2, byte: 3 } as const;
const PHYSICAL_TYPES = ['BOOLEAN', 'INT32', 'INT64', 'INT96', 'FLOAT', 'DOUBLE', 'BYTE_ARRAY', 'FIXED'];
const REQUIRED = 0;
const REPEATED = 2;

/** All of a footer but its row groups. */
export interface ParquetSchema {
  fields: Field[];
  /** Row groups can share a footer if their schemas have the same key. */
  key: string;
  thrift: Struct;
}

/** A column at the top of the schema. */
export interface Field {
  name: string;
  /** How many columns of a row group it takes. */
  leaves: number;
  /** Undefined if it is nested. */
  physical?: string;
  required: boolean;
  converted?: number;
  hasLogicalType: boolean;
  precision?: number;
  scale?: number;
}

export interface RowGroup {
  rows: number;
  /** Where its pages lie in its file. */
  start: number;
  end: number;
  thrift: Struct;
}

export interface ParquetFooter {
  schema: ParquetSchema;
  /** Those with no rows are left out. */
  groups: RowGroup[];
}

/** `footer` includes its trailer. Throws a plain error if it makes no sense, or points past `dataBytes`. */
export function readParquetFooter(footer: Buffer, dataBytes: number, schemaOnly = false): ParquetFooter {
  // A copy, since what is kept of it would hold on to all that it was read with.
  const { buffer } = new Uint8Array(footer.subarray(0, -PARQUET_TRAILER_BYTES));
  const file: Struct = deserializeTCompactProtocol({ view: new DataView(buffer), offset: 0 });
  if (!Array.isArray(file.field_2) || !Array.isArray(file.field_4))
    throw new Error('its footer is not whole');
  const fields = fieldsOf(file.field_2);
  const leaves = fields.reduce((sum, field) => sum + field.leaves, 0);
  if (leaves === 0) throw new Error('it has no columns');
  const groups = (file.field_4 as Struct[])
    .filter((group) => !schemaOnly && group.field_3 !== 0n)
    .map(toRowGroup);
  for (const { rows, start, end, thrift } of groups) {
    const fits = start >= PARQUET_MAGIC.length && start < end && end <= dataBytes;
    if (!fits || !Number.isSafeInteger(rows) || rows < 0 || thrift.field_1.length !== leaves)
      throw new Error('its footer does not match its data');
  }
  const thrift = {
    field_1: file.field_1,
    field_2: file.field_2.map(withByteWidth),
    field_3: 0n,
    field_4: [],
    field_6: file.field_6,
    field_7: file.field_7,
  };
  return { schema: { fields, thrift, key: serialise(thrift).toString('base64') }, groups };
}

function fieldsOf(elements: Struct[]): Field[] {
  let next = 1;
  const takeLeaves = (): number => {
    const { field_5: children = 0 } = elements[next++]!;
    let leaves = children > 0 ? 0 : 1;
    for (let child = 0; child < children; child++) leaves += takeLeaves();
    return leaves;
  };
  const fields: Field[] = [];
  while (next < elements.length) {
    const element = elements[next]!;
    const isFlat = !element.field_5 && element.field_3 !== REPEATED;
    fields.push({
      name: Buffer.from(element.field_4).toString(),
      leaves: takeLeaves(),
      physical: isFlat ? PHYSICAL_TYPES[element.field_1] : undefined,
      required: element.field_3 === REQUIRED,
      converted: element.field_6,
      hasLogicalType: element.field_10 !== undefined,
      scale: element.field_7,
      precision: element.field_8,
    });
  }
  return fields;
}

/** The library writes every small number as 32 bits, and readers insist that an integer's width is one byte. */
function withByteWidth(element: Struct): Struct {
  const integer = element.field_10?.field_10 as Struct | undefined;
  if (!integer) return element;
  const exact = new ThriftStruct([
    [1, THRIFT.byte, integer.field_1],
    [2, integer.field_2 ? THRIFT.true : THRIFT.false, integer.field_2],
  ]);
  return { ...element, field_10: { field_10: exact } };
}

/** Some writers say 0 for a page that is not there. */
const pageOffset = (offset: bigint | undefined): number | undefined =>
  offset !== undefined && offset >= PARQUET_MAGIC.length ? Number(offset) : undefined;

function extentOf(column: Struct): [start: number, end: number] {
  const start = Math.min(pageOffset(column.field_9) ?? Infinity, pageOffset(column.field_11) ?? Infinity);
  return [start, start + Number(column.field_7)];
}

/** Where each of a group's columns has its pages. */
export const columnExtents = ({ thrift }: RowGroup): [start: number, end: number][] =>
  (thrift.field_1 as Struct[]).map(({ field_3: column }) => extentOf(column));

/** The length of the page that `bytes` start with, header included. Undefined if they hold no whole header. */
export function pageBytes(bytes: Buffer): number | undefined {
  const reader = { view: new DataView(bytes.buffer, bytes.byteOffset, bytes.length), offset: 0 };
  try {
    const { field_1: kind, field_3: length }: Struct = deserializeTCompactProtocol(reader);
    return Number.isInteger(kind) && Number.isInteger(length) && length >= 0
      ? reader.offset + length
      : undefined;
  } catch {
    return undefined;
  }
}

function toRowGroup(thrift: Struct): RowGroup {
  let [start, end] = [Infinity, 0];
  for (const { field_1: path, field_3: column } of thrift.field_1 as Struct[]) {
    if (path?.length > 0) throw new Error('its rows are in other files');
    if (!column) throw new Error('it is encrypted');
    const [first, last] = extentOf(column);
    start = Math.min(start, first);
    end = Math.max(end, last);
  }
  return { rows: Number(thrift.field_3), start, end, thrift };
}

/** The group once its bytes have moved by `distance`. Page indexes and Bloom filters lie elsewhere, and are dropped. */
export function moved({ rows, start, end, thrift }: RowGroup, distance: number): RowGroup {
  const move = (offset: bigint | undefined): bigint | undefined =>
    pageOffset(offset) === undefined ? undefined : offset! + BigInt(distance);
  const columns = (thrift.field_1 as Struct[]).map(({ field_3: column }) => {
    const { field_1, field_2, field_3, field_4, field_5, field_6, field_7, field_12, field_13 } = column;
    const pages = { field_9: move(column.field_9) ?? move(column.field_11), field_11: move(column.field_11) };
    const sizes = { field_5, field_6, field_7 };
    return {
      field_2: 0n,
      field_3: { field_1, field_2, field_3, field_4, ...sizes, ...pages, field_12, field_13 },
    };
  });
  return {
    rows,
    start: start + distance,
    end: end + distance,
    thrift: { field_1: columns, field_2: thrift.field_2, field_3: thrift.field_3 },
  };
}

/** With its trailer. The groups must have been `moved`. */
export function writeParquetFooter(schema: ParquetSchema, groups: RowGroup[]): Buffer {
  const rows = BigInt(groups.reduce((sum, group) => sum + group.rows, 0));
  const footer = serialise({ ...schema.thrift, field_3: rows, field_4: groups.map(({ thrift }) => thrift) });
  const trailer = Buffer.from(`\0\0\0\0${PARQUET_MAGIC}`);
  trailer.writeUInt32LE(footer.length);
  return Buffer.concat([footer, trailer]);
}

function serialise(struct: Struct): Buffer {
  const writer = new ByteWriter();
  serializeTCompactProtocol(writer, struct);
  return Buffer.from(writer.getBytes());
}

export type Range = [least: number, greatest: number];

/** Each field's compressed size, and its range if it is of whole numbers, never empty and safe in a double. */
export function fieldStatistics(
  { fields }: ParquetSchema,
  group: RowGroup,
): { bytes: number; range?: Range }[] {
  let next = 0;
  return fields.map((field) => {
    const columns = (group.thrift.field_1 as Struct[]).slice(next, (next += field.leaves));
    const bytes = columns.reduce((sum, { field_3: column }) => sum + Number(column.field_7), 0);
    return { bytes, range: rangeOf(field, columns[0]!.field_3.field_12) };
  });
}

function rangeOf({ physical, required }: Field, statistics: Struct | undefined): Range | undefined {
  if (!statistics || !(required || statistics.field_3 === 0n)) return undefined;
  const numberIn = (bytes: Uint8Array = new Uint8Array()): number => {
    if (physical === 'INT32' && bytes.length === 4) return Buffer.from(bytes).readInt32LE();
    return physical === 'INT64' && bytes.length === 8 ? Number(Buffer.from(bytes).readBigInt64LE()) : NaN;
  };
  const { field_1: oldMax, field_2: oldMin, field_5: max = oldMax, field_6: min = oldMin } = statistics;
  const range: Range = [numberIn(min), numberIn(max)];
  return range.every(Number.isSafeInteger) && range[0] <= range[1] ? range : undefined;
}
