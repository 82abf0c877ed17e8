import { execFileSync } from 'node:child_process';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { expandRunPlan } from '../../../core/engine/run-plan.ts';
import { runContents, runStatesOf } from '../../../core/formats/runs/parts.ts';
import { fillLine, shellScriptIn } from '../../../core/job/command/placeholders.ts';
import { folderFor, runValues } from '../../../core/job/command/values.ts';

const awkward = fc.string({
  unit: fc.constantFrom(...`ab1 '"\\$\`(){};&|<>*?!#~=-./:%\n\t中`),
  maxLength: 12,
});

test.skipIf(process.platform === 'win32')('a value stays one argument in any quotes of a shell line', () => {
  const places = ['{}', '"{}"', "'{}'", `"$(printf %s. {})"`, `"it's {}"`, `'"{}"'`, '\\"{}'];
  fc.assert(
    fc.property(awkward, (value) => {
      const { line, variables } = fillLine(
        `printf '<%s>' ${places.join(' ')}`,
        new Map([['', value]]),
        'posix',
      );
      const expected = [value, value, value, `${value}.`, `it's ${value}`, `"${value}"`, `"${value}`];
      const printed = execFileSync('/bin/sh', ['-c', line], { env: variables, encoding: 'utf8' });
      expect(printed).toBe(expected.map((text) => `<${text}>`).join(''));
    }),
    { seed: 1, numRuns: 150 },
  );
});

test('braces that are no placeholder stay as they are', () => {
  const line = `awk '{print}' \${seed} {a,b} {seed}`;
  expect(fillLine(line, new Map([['seed', '7']]), 'posix').line).toBe(`awk '{print}' \${seed} {a,b} 7`);
});

test('cmd gets a value through a variable that it expands after parsing', () => {
  expect(fillLine('copy {} "{}.bak"', new Map([['', 'a&b']]), 'cmd')).toEqual({
    line: 'copy "!LABREDUCE_ARGUMENT_5!" "!LABREDUCE_ARGUMENT_9!.bak"',
    variables: { LABREDUCE_ARGUMENT_5: 'a&b', LABREDUCE_ARGUMENT_9: 'a&b' },
  });
});

test.each([
  [['sh', '-c', 'x'], 2],
  [['env', 'A=1', '/bin/bash', '-eo', 'pipefail', '-c', 'x'], 6],
  [['bash', 'run.sh', '-c', 'x'], -1],
  [['gzip', '-c', 'x'], -1],
])('the script of %j is at %i', (args, place) => {
  expect(shellScriptIn(args)).toBe(place);
});

test('different values get different folders, which any system can make', () => {
  fc.assert(
    fc.property(fc.uniqueArray(awkward), (values) => {
      const folders = values.map((value) => folderFor([['value', value]]));
      expect(new Set(folders).size).toBe(values.length);
      for (const folder of folders) expect(folder).toMatch(/^[^\p{Cc}<>:"/\\|?*]*[^\p{Cc}<>:"/\\|?*. ]$/u);
    }),
    { seed: 1 },
  );
  expect(folderFor([['value', 'nul']])).toBe('%6Eul');
});

test('values are written as programs read them', () => {
  const texts = (typed) =>
    Array.from({ length: runValues(typed).count }, (_, n) => runValues(typed).at(n)[0][1]);
  expect(texts({ range: '0.0000001..0.0000002:0.0000001', list: ['x'] })).toEqual([
    '0.0000001',
    '0.0000002',
    'x',
  ]);
  expect(texts({ grid: ['id=007,1.50,../x'] })).toEqual(['007', '1.50', '../x']);
});

test('a file that spans chunks is one run, which reads them all', () => {
  const chunks = ['a', 'b', 'c'].map((id) => ({ id, bytes: 90, records: 1 }));
  const fileStarts = [
    [2, false],
    [0, true],
    [1, true],
  ];
  const { splits } = expandRunPlan(3, [{ name: '', contents: { chunks, fileStarts } }], '');
  expect(splits.map(({ chunkId, index, following }) => [chunkId, index, following])).toEqual([
    ['a', 0, undefined],
    ['a', 1, ['b', 'c']],
    ['c', 0, undefined],
  ]);
});

test('where parts overlap, each run counts once, and a success before a failure', () => {
  const part = (id, first, count, failed) => ({ first, count, failed, files: 0, chunks: [{ id }] });
  const contents = runContents(5, [part('a', 0, 3, [1, 2]), part('b', 0, 1, [0]), part('c', 1, 3, [2])]);
  expect(runStatesOf(contents).map((state) => state && `${state.part.chunks[0].id} ${state.failed}`)).toEqual(
    ['a false', 'c false', 'c true', 'c false', undefined],
  );
  expect(contents).toMatchObject({ chunks: [{ id: 'a' }, { id: 'c' }], runs: { succeeded: 3, failed: 1 } });
});
