// A query's program, and which of its tables each input is.
import { readFile } from 'node:fs/promises';
import { basename, resolve } from 'node:path';
import type { Connection } from '../../core/api/client/connection.ts';
import { UserError } from '../../core/errors.ts';
import { queryProgram } from '../../core/job/query-program.ts';
import type { Program } from '../../core/job/types.ts';
import { nameKey } from '../../core/sql/text.ts';
import type { JobRequest, Source } from './submit.ts';

/** A table built-in is SQL too, but has no text until it is submitted. */
export const isQuery = ({ language, tableSteps }: Program): boolean => language === 'sql' && !tableSteps;

/** `query` is a SELECT, or the path of a `.sql` file. */
export async function loadQuery(query: string): Promise<Program> {
  if (!/^[^\n]*\.sql$/i.test(query) || /^\s*(select|from|with)\s/i.test(query)) return queryProgram(query);
  const bytes = await readFile(query).catch(() => {
    throw new UserError('no-such-file', `There is no query file at ${query}.`);
  });
  const { markedEncoding } = await import('../../core/formats/import/encoding.ts');
  return queryProgram(new TextDecoder(markedEncoding(bytes)).decode(bytes), basename(query));
}

/** A file's or folder's name without its ending. A glob has its folder's, and `@logs-*` is `logs`. */
function tableName(source: Source): string {
  if (typeof source !== 'string') return 'input';
  if (source.startsWith('@')) return source.slice(1).replace(/(?<=[^-_. /*])[-_. ]*\*.*$/s, '');
  if (source === '-') return 'stdin';
  return basename(resolve(source.replace(/[^/\\]*[*?].*$/s, ''))).replace(
    /(?<=.)(\.\w+)?(\.(gz|zst|bz2|xz))?$/i,
    '',
  );
}

/** Names each input as the query does, and adds the stored datasets that it reads. */
export async function withTables(
  node: Connection,
  request: JobRequest,
  signal?: AbortSignal,
): Promise<JobRequest> {
  const given = request.inputs.map((input) => ({ ...input, name: input.name || tableName(input.source) }));
  const tables = await node.call(
    'queryTables',
    { program: request.program, given: given.map(({ name }) => name) },
    signal,
  );
  const inputs = given.map(({ name, ...input }) => {
    const table = tables.find((each) => nameKey(each.name) === nameKey(name));
    if (table) return { ...input, name: table.name };
    throw new UserError(
      'wrong-inputs',
      `The query does not read the input "${name}". Name it as the query does, as NAME=INPUT, or leave it out.`,
      { fault: 'unknown', name },
    );
  });
  const stored = tables.flatMap(({ name, dataset }) => (dataset ? [{ name, source: `@${dataset}` }] : []));
  return { ...request, inputs: [...inputs, ...stored] };
}
