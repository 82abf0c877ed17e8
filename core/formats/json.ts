import { UserError } from '../errors.ts';

/** No integer with fewer digits is beyond a double. */
const LONG_INTEGER = /(?:^|[[:,\s-])\d{16}/;

function keepInteger(_key: string, value: unknown, context?: { source?: string }): unknown {
  if (typeof value !== 'number' || Number.isSafeInteger(value)) return value;
  const source = context?.source ?? '';
  return /^-?\d+$/.test(source) ? BigInt(source) : value;
}

/** Parses JSON, giving a bigint for an integer that a number would round. */
export function parseJson(text: string): unknown {
  try {
    return LONG_INTEGER.test(text) ? JSON.parse(text, keepInteger) : JSON.parse(text);
  } catch (error) {
    throw new UserError('bad-record', `This is not valid JSON: ${(error as Error).message}.`);
  }
}
