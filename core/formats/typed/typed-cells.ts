// Turns the text of a typed table's value into the JavaScript value that holds it exactly. If none does, it stays text.
import { compileFunction } from 'node:vm';
import { objectLiteral } from '../object-literal.ts';
import { DIGITS_MAX } from '../export/numerals.ts';
import { parseJson } from '../json/json.ts';
import { kindOf } from './kinds.ts';

function wholeNumber(text: string): number | bigint {
  return Number.isSafeInteger(Number(text)) ? Number(text) : BigInt(text);
}

function decimal(text: string): unknown {
  if (!text.includes('.')) return wholeNumber(text);
  const isShort = text.length <= DIGITS_MAX || text.replace(/^[-0.]+|\./g, '').length <= DIGITS_MAX;
  return isShort ? Number(text) : text;
}

const DAY_LENGTH = 'YYYY-MM-DD'.length;

/** One with no zone is taken to be in UTC. */
function instant(text: string): Date | string {
  if (!/^\d{4}-\d\d-\d\d(?:T[\d:]{8}(?:\.\d{1,3})?Z?)?$/.test(text)) return text;
  // A day alone is read as UTC already.
  return new Date(text.length === DAY_LENGTH || text.endsWith('Z') ? text : `${text}Z`);
}

/** A spreadsheet has nothing finer than `rounds` leaves, and would rather have a number or a date than text. */
function cellReader(type: string, rounds: boolean): (text: string) => unknown {
  if (type === 'BLOB') return (text) => new Uint8Array(Buffer.from(text, 'base64'));
  switch (kindOf(type)) {
    case 'integer':
      return wholeNumber;
    case 'decimal':
      return rounds ? (text) => (Math.abs(Number(text)) < 1e13 ? Number(text) : decimal(text)) : decimal;
    case 'double':
      return Number;
    case 'boolean':
      return (text) => text === 'true';
    case 'date':
    case 'timestamp':
      return rounds
        ? (text) => instant(text.includes('.') ? text.replace(/(?<=\.\d{3})\d+/, '') : text)
        : instant;
    case 'nested':
      return parseJson;
    default:
      return (text) => text;
  }
}

/** Each of these whole lines is a JSON array of a row's texts. */
export const textsIn = (lines: Buffer): (string | null)[][] =>
  JSON.parse(`[${lines.toString().trimEnd().replaceAll('\n', ',')}]`) as (string | null)[][];

type Row = Record<string, unknown>;

/** Makes a function that reads the lines that `textsIn` takes. */
export function rowsReader(
  columns: { name: string; type: string }[],
  rounds = false,
): (lines: Buffer) => Row[] {
  const readers = columns.map(({ type }) => cellReader(type, rounds));
  const cells = columns.map(({ name }, at): [string, string] => [
    name,
    `texts[${at}] === null ? null : readers[${at}](texts[${at}])`,
  ]);
  // An object literal makes a row several times faster than a loop over the names.
  const toRow = compileFunction(`return (texts) => (${objectLiteral(cells)})`, ['readers'])(readers) as (
    texts: unknown,
  ) => Row;
  return (lines) => textsIn(lines).map(toRow);
}
