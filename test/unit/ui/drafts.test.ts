import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { columnList } from '../../../core/job/builtins/tables/params.ts';
import { listOfColumns } from '../../../renderer/workbench/forms/column-list.ts';
import { paramsOfPastJob } from '../../../renderer/workbench/forms/builtins.ts';
import {
  newDraft,
  newJob,
  withBuiltin,
  withoutDataset,
  type BuiltinJob,
  type CodeJob,
  type Job,
} from '../../../renderer/workbench/draft/draft.ts';
import {
  belongElsewhere,
  overwritesEdits,
  roleOf,
  withFiles,
  withRole,
} from '../../../renderer/workbench/files/job-files.ts';
import { programChoiceOf, requestOf, inputNamesOf } from '../../../renderer/workbench/draft/request.ts';

const STDIN = 'import sys\nfor line in sys.stdin: pass';
const ENTRY = 'def map(line):\n  yield line, 1';

const filesOf = (texts: Record<string, string>) =>
  Object.entries(texts).map(([name, text]) => ({ name, text }));
const dropped = (...drops: Record<string, string>[]) =>
  drops.reduce<Job>((job, texts) => withFiles(job, filesOf(texts)), newJob('typescript')) as CodeJob;
const rolesOf = (job: CodeJob) => [job.kind, ...job.files.map(({ name }) => `${name} ${roleOf(job, name)}`)];
const builtin = (name: BuiltinJob['builtin'], params = {}): BuiltinJob => ({
  kind: 'builtin',
  builtin: name,
  params,
  setAside: {},
});

describe('the roles of files', () => {
  test.each<[Record<string, string>[], string[]]>([
    [
      [{ 'reducer.py': STDIN }, { 'mapper.py': STDIN }],
      ['streaming', 'reducer.py reducer', 'mapper.py mapper'],
    ],
    [
      [{ 'mapreduce_reducer.py': STDIN, 'mapreduce_mapper.py': STDIN }],
      ['streaming', 'mapreduce_reducer.py reducer', 'mapreduce_mapper.py mapper'],
    ],
    [[{ 'count.py': `${ENTRY}\n${STDIN}` }], ['streaming', 'count.py mapper']],
    [
      [{ 'mapping.py': 'X = 1' }, { 'mapper.py': STDIN }],
      ['streaming', 'mapping.py helper', 'mapper.py mapper'],
    ],
    [[{ 'job.py': `#!/usr/bin/python3\n# not from sys.stdin\n${ENTRY}` }], ['python', 'job.py job']],
    [
      [{ 'lib.py': 'X = 1' }, { 'main.py': ENTRY }],
      ['python', 'main.py job', 'lib.py helper'],
    ],
    [
      [{ 'a.js': 'export default {}' }, { 'lib.js': '' }],
      ['typescript', 'a.js job', 'lib.js helper'],
    ],
  ])('%j', (drops, roles) => expect(rolesOf(dropped(...drops))).toEqual(roles));

  test('a role mends a wrong guess of the kind, and a command gives a role', () => {
    const job = dropped({ 'count.py': `${ENTRY}\n${STDIN}`, 'count.py.txt': '' });
    expect(rolesOf(withRole(job, 'count.py', 'job'))).toEqual([
      'python',
      'count.py job',
      'count.py.txt helper',
    ]);
    const commands = { mapper: 'cat', combiner: '', reducer: 'python3 ./count.py -v' };
    expect(rolesOf({ ...job, commands })).toEqual(['streaming', 'count.py reducer', 'count.py.txt side']);
  });

  test('another kind of job, or a namesake of a file that was edited, is noticed', () => {
    const job = dropped({ 'job.py': ENTRY });
    expect(belongElsewhere(job, filesOf({ 'mapper.py': STDIN }))).toBe(true);
    expect(belongElsewhere(job, filesOf({ 'lib.py': '' }))).toBe(false);
    const again = filesOf({ 'job.py': '' });
    expect(overwritesEdits(job, again)).toBe(false);
    expect(overwritesEdits({ ...job, files: [{ ...job.files[0]!, edited: true }] }, again)).toBe(true);
  });
});

describe('the request', () => {
  test('has no column that its table lacks', () => {
    const job = builtin('join', { on: 'city', rightOn: 'town' });
    expect(programChoiceOf(job, [{ main: ['city'], second: ['city'] }]).params).toEqual({ on: 'city' });
  });

  test('names the chosen columns as the job reads them, whatever signs they hold', async () => {
    const sumOf = (main: string[]) =>
      programChoiceOf(builtin('summarise', { sum: listOfColumns(main) }), [{ main, second: null }]).params;
    expect(sumOf(['Betrag, EUR', '5" disk', 'n'])).toEqual({ sum: '"Betrag, EUR","5"" disk",n' });
    const names = fc.uniqueArray(
      fc.string({ unit: fc.constantFrom('a', ',', '"', ' ', '\n'), minLength: 1 }),
    );
    await fc.assert(
      fc.property(names, (main) => {
        expect(columnList(sumOf(main), 'sum')).toEqual(main);
      }),
    );
  });

  test('searches for plain text, unless a past job did not', () => {
    const typed = { pattern: '[E' };
    const paramsOf = (params: object) => programChoiceOf(builtin('grep', params), {}).params;
    expect(paramsOf(typed)).toEqual({ pattern: '[E', plain: 'true', ignoreCase: 'false', numbered: 'true' });
    expect(paramsOf(paramsOfPastJob('grep', typed))).toEqual({
      pattern: '[E',
      plain: 'false',
      ignoreCase: 'false',
      numbered: 'false',
    });
  });

  test('has nothing of another built-in, which gets its own back', () => {
    const first = {
      ...newDraft({ options: { reducers: 0 }, others: { right: 'b' } }),
      job: builtin('join', { on: 'x' }),
    };
    const second = { ...first, ...withBuiltin(first, 'wordcount') } as typeof first;
    expect(requestOf(second, programChoiceOf(second.job, {}), inputNamesOf(second.job), 'a')).toEqual({
      inputs: [{ name: '', dataset: 'a', reading: {} }],
      sides: [],
      options: { params: {} },
    });
    expect(withBuiltin(second, 'join')).toMatchObject({
      job: { params: { on: 'x' } },
      options: { reducers: 0 },
    });
  });

  test('never reads a part of an input as if it were the whole', () => {
    const draft = newDraft({ dataset: 'a', alsoReads: ['b'] });
    expect(withoutDataset(draft, 'b')).toMatchObject({ dataset: null, alsoReads: [] });
  });
});
