import { expect, test } from 'vitest';
import { cornerOf, indexAfterKey, indexAt, layOut } from '../../../renderer/job/runs/grid-layout.ts';
import { countStates, listedRuns, nextFailed } from '../../../renderer/job/runs/run-states.ts';
import { commandSourceOf } from '../../../renderer/workbench/command/command.ts';
import { commandJob, dataKeyOf, newDraft, retryOf } from '../../../renderer/workbench/draft/draft.ts';
import { withFiles } from '../../../renderer/workbench/files/job-files.ts';
import { holdNoRecords } from '../../../renderer/workbench/files/opaque-files.ts';

test.each([
  { count: 12, step: 44, fits: true },
  { count: 10_000, step: 4, fits: true },
  { count: 100_000, step: 4, fits: false },
])('$count runs get cells of $step px, and a click finds each', ({ count, step, fits }) => {
  const layout = layOut(count, 668, 258, 44.8);
  expect([layout.step, layout.height <= 258]).toEqual([step, fits]);
  for (const index of [0, 7, count - 1]) {
    const [x, y] = cornerOf(layout, index);
    expect(indexAt(layout, x + step - 1, y + step - 1)).toBe(index);
  }
  expect(indexAt(layout, -1, step)).toBeUndefined();
  expect(indexAt(layout, 0, layout.height)).toBeUndefined();
});

test('keys move through the grid, and stop at its edges', () => {
  const layout = layOut(12, 50, 100, 10);
  const keys = ['ArrowLeft', 'ArrowRight', 'ArrowUp', 'ArrowDown', 'Home', 'PageDown', 'Tab'];
  expect(keys.map((key) => indexAfterKey(layout, 7, key))).toEqual([6, 8, 2, 7, 0, 11, undefined]);
});

test('failed runs are counted, listed and stepped through in a ring', () => {
  const states = 'fsrfwsf';
  expect(countStates(states)).toEqual({ succeeded: 2, failed: 3, running: 1, waiting: 1 });
  expect([0, 4, 6].map((from) => nextFailed(states, from, 1))).toEqual([3, 6, 0]);
  expect([0, 4, 6].map((from) => nextFailed(states, from, -1))).toEqual([6, 3, 3]);
  expect(listedRuns(states, 7)).toEqual([0, 1, 3, 5, 6]);
  expect(listedRuns(states, 2)).toEqual([0, 3]);
});

test('only the values on show are sent', () => {
  const job = commandJob({ line: 'f {}', range: '1..3', list: ' a b\n\n$(c)\n', grid: [['n ', ' 1,2']] });
  const sent = (['files', 'range', 'list', 'grid'] as const).map((over) => commandSourceOf({ ...job, over }));
  expect(sent).toEqual([
    { line: 'f {}' },
    { line: 'f {}', range: '1..3' },
    { line: 'f {}', list: [' a b', '$(c)'] },
    { line: 'f {}', grid: ['n=1,2'] },
  ]);
});

test('a retry may have another command, but with other data it is a whole job', () => {
  const draft = newDraft({ job: commandJob({ line: 'a' }), dataset: 'videos' });
  draft.retrying = { id: 'past', data: dataKeyOf(draft) };
  expect(retryOf({ ...draft, job: commandJob({ line: 'b' }) })?.id).toBe('past');
  expect(retryOf({ ...draft, dataset: 'photos' })).toBeUndefined();
  expect(retryOf({ ...draft, job: commandJob({ line: 'a', sides: ['table'] }) })).toBeUndefined();
});

test('a script joins a command, and a job file replaces only one that is blank', () => {
  const [script, entry] = [
    { name: 'sim.py', text: 'import sys\nsys.stdin.read()' },
    { name: 'job.py', text: 'def map(line): pass' },
  ];
  expect(withFiles(commandJob(), [script])).toEqual(commandJob({ files: [script] }));
  expect(withFiles(commandJob(), [entry]).kind).toBe('python');
  expect(withFiles(commandJob({ line: 'a' }), [entry]).kind).toBe('command');
});

const ZEROS = Buffer.from([0, 0, 0, 24, 102]);

test.each([
  { files: { 'a.fits': ZEROS, 'b.fits': ZEROS, 'README.txt': 'Read me' }, opaque: true },
  { files: { 'a.txt': 'a', 'b.txt': 'b', 'c.bin': ZEROS }, opaque: false },
  { files: { 'a.xlsx': ZEROS, 'b.csv.gz': ZEROS }, opaque: false },
  { files: { 'a.txt': Buffer.from('a一 a\n', 'utf16le') }, opaque: false },
  { files: { '.git/a': ZEROS, '.git/b': ZEROS, 'a.txt': 'a' }, opaque: false },
  { files: {}, opaque: false },
])('files suit only a command: $opaque, case %#', async ({ files, opaque }) => {
  const picked = Object.entries(files).map(([name, bytes]) => ({
    name,
    found: name,
    blob: new Blob([bytes]),
  }));
  expect(await holdNoRecords(picked)).toBe(opaque);
});
