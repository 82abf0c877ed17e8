import { UserError } from '../errors.ts';
import type { Program } from './types.ts';

const QUERY_CHARACTERS_MAX = 200_000;

/** `name` is that of its file, if it has one. */
export function queryProgram(query: string, name = 'sql'): Program {
  if (query.length > QUERY_CHARACTERS_MAX) {
    const reason = `A query has at most ${QUERY_CHARACTERS_MAX.toLocaleString('en')} characters. Give long lists as tables.`;
    throw new UserError('query-failed', reason, { reason });
  }
  return {
    name,
    language: 'sql',
    code: query,
    sources: [{ name: name.endsWith('.sql') ? name : 'query.sql', text: query }],
  };
}
