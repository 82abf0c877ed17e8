// Turns the text of a typed table's value into the JavaScript value that holds it exactly. If none does, it stays text.
import { DIGITS_MAX } from '../export/numerals.ts';
import { parseJson } from '../json/json.ts';
import { kindOf } from './kinds.ts';

function wholeNumber(text: string): number | bigint {
  return Number.isSafeInteger(Number(text)) ? Number(text) : BigInt(text);
}

function decimal(text: string): unknown {
  if (!text.includes('.')) return wholeNumber(text);
  return text.replace(/^[-0.]+|\./g, '').length <= DIGITS_MAX ? Number(text) : text;
}

/** One with no zone is taken to be in UTC. */
function instant(text: string): Date | string {
  const [, day, time = 'T00:00:00'] = /^(\d{4}-\d\d-\d\d)(T[\d:]{8}(?:\.\d{1,3})?)?Z?$/.exec(text) ?? [];
  return day ? new Date(`${day}${time}Z`) : text;
}

/** A spreadsheet has nothing finer than `rounds` leaves, and would rather have a number or a date than text. */
export function cellReader(type: string, rounds: boolean): (text: string) => unknown {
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
      return rounds ? (text) => instant(text.replace(/(?<=\.\d{3})\d+/, '')) : instant;
    case 'nested':
      return parseJson;
    default:
      return (text) => text;
  }
}
