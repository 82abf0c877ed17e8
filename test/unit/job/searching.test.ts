import { expect, test } from 'vitest';
import { describeJob } from '../../../core/engine/task/describe.ts';
import { blameJob } from '../../../core/engine/errors.ts';
import grep from '../../../core/job/builtins/grep.ts';
import { Engine } from '../../support/engine.ts';

test('plain text is found as it is typed, with its line number', async () => {
  using engine = new Engine();
  const lines = Array.from({ length: 50_000 }, (_, n) =>
    n % 9973 === 5 ? `[ERROR a.b ${n}` : `ERROR axb ${n}`,
  );
  const job = (grep as any)({ pattern: '[ERROR a.b', plain: 'true', numbered: 'true' });
  const pairs = await (await engine.run(job, lines.join('\n'))).pairs();
  expect(pairs.map(([, row]: any) => [row.line, row.text])).toEqual(
    lines.flatMap((text, index) => (text.startsWith('[') ? [[index + 1, text]] : [])),
  );
});

const CASES = [
  'Größe 42',
  'GRÖẞE 42',
  'οδός',
  'ΟΔΌΣ',
  '[Ошибка] 磁盘 a-b',
  '[ОШИБКА] 磁盘 A-B',
  '𐐀.',
  '𐐨.',
  '𐐨x',
];

test.each([
  { pattern: 'größe 42', plain: 'true', found: [0, 1] },
  { pattern: 'größe 4\\d', found: [0, 1] },
  { pattern: '^οδόσ$', found: [2, 3] },
  { pattern: '[ошибка] 磁盘', plain: 'true', found: [4, 5] },
  { pattern: 'ошибка.*a\\-b', found: [4, 5] },
  { pattern: '𐐨.', plain: 'true', found: [6, 7] },
  { pattern: 'Größe', ignoreCase: 'false', found: [0] },
])('ignoring case finds $pattern', async ({ found, ...params }) => {
  using engine = new Engine();
  const job = (grep as any)({ ignoreCase: 'true', ...params });
  const pairs = await (await engine.run(job, CASES.join('\n'))).pairs();
  expect(pairs.map(([line]: any) => CASES.indexOf(line))).toEqual(found);
});

test('ignoring case, the reader still passes over lines that lack the caseless text', () => {
  expect((grep as any)({ pattern: 'HTTP 503 e', ignoreCase: 'true' }).input.contains).toBe('503');
});

test('a bad pattern is refused at its field', async () => {
  const failure = await Promise.try(() => describeJob(grep, { pattern: '[ERROR' })).catch(
    (error) => blameJob(error).failure,
  );
  expect(failure).toMatchObject({
    code: 'bad-pattern',
    message: expect.stringMatching(/^"\[ERROR" is not a regular expression: Unterminated character class\./),
    detail: { field: 'params.pattern', pattern: '[ERROR' },
  });
});
