import type { z } from 'zod';
import type { Person } from '../../storage/catalog/entries.ts';
import { refusedInput } from './refused-input.ts';
import type { SignedIn } from '../contract/people-calls.ts';

export interface Caller {
  person: Person;
  /** Ids of the groups that the person is in. */
  groups: string[];
  /** Holds the token that only the node's owner can read, and is not signed in. */
  admin: boolean;
  /** The hash of the session that the caller showed. */
  sessionId?: string;
  signedIn?: SignedIn | null;
  /** Aborts when the caller hangs up, or their session ends. */
  signal: AbortSignal;
}

/** Handlers of `POST /api/NAME`, by name. */
export type CallGroup = Record<string, (body: unknown, caller: Caller) => unknown>;

export type Handlers<
  Schemas extends Record<string, z.ZodType>,
  Answers extends Record<keyof Schemas, unknown>,
> = {
  [Name in keyof Schemas]: (
    input: z.output<Schemas[Name]>,
    caller: Caller,
  ) => Answers[Name] | Promise<Answers[Name]>;
};

export function parseInput<Schema extends z.ZodType>(schema: Schema, body: unknown): z.output<Schema> {
  const parsed = schema.safeParse(body);
  if (parsed.success) return parsed.data;
  throw refusedInput(parsed.error.issues[0]!);
}

export function callGroup<
  Schemas extends Record<string, z.ZodType>,
  Answers extends Record<keyof Schemas, unknown>,
>(schemas: Schemas, handlers: Handlers<Schemas, Answers>): CallGroup {
  return Object.fromEntries(
    Object.entries(schemas).map(([name, schema]) => [
      name,
      (body: unknown, caller: Caller) => handlers[name]!(parseInput(schema, body) as never, caller),
    ]),
  );
}
