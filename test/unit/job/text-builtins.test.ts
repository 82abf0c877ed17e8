import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import grep from '../../../core/job/builtins/grep.ts';
import index from '../../../core/job/builtins/index.ts';
import segment from '../../../core/job/builtins/segment.ts';
import sort from '../../../core/job/builtins/sort.ts';
import definition from '../../../core/job/builtins/wordcount.ts';
import type { Job } from '../../../core/job/index.ts';
import { Engine } from '../../support/engine.ts';
import { compareKeys } from '../engine/arbitraries.ts';

const wordcount = definition as Job<'words'>;
const BOOKS = process.env.LABREDUCE_BOOKS;
const printed = (lines) => lines.map((line) => `${line}\n`).join('');

function countWords(text) {
  const words = Map.groupBy<string, string>(text.match(/\p{L}+/gu) ?? [], (word) => word);
  return printed([...words.keys()].sort(compareKeys).map((word) => `${word}\t${words.get(word)!.length}`));
}

test('wordcount agrees with a regular expression', async () => {
  const unit = fc.constantFrom(...Array.from('aZé集𝒜😀—’ @[`{1\n\r'), 'abcdefgh');
  await fc.assert(
    fc.asyncProperty(
      fc.string({ unit, maxLength: 4000, size: 'max' }),
      fc.constantFrom(4000, 2 ** 24),
      async (text, memoryBytes) => {
        using engine = new Engine();
        expect(await (await engine.run({ ...wordcount, splits: 2 }, text, { memoryBytes })).text()).toBe(
          countWords(text),
        );
      },
    ),
    { seed: 4, numRuns: 40 },
  );
});

test('wordcount is exact with more distinct words than a task keeps', async () => {
  using engine = new Engine();
  const word = (n) => n.toString(26).replace(/\d/g, (digit) => 'qrstuvwxyz'[digit]);
  const text = printed(Array.from({ length: 300_000 }, (_, n) => `${word(n)} THE`));
  const pairs = await (await engine.run({ ...wordcount, splits: 1 }, text)).pairs();
  expect(pairs).toHaveLength(300_001);
  expect(pairs.filter(([, count]) => count !== 1)).toEqual([['THE', 300_000]]);
});

test.skipIf(!BOOKS)('wordcount gives the known figures for the books', async () => {
  using engine = new Engine();
  const names = readdirSync(BOOKS!).filter((name) => name.endsWith('.txt'));
  const { pairs } = await engine.run(
    wordcount,
    Object.fromEntries(names.map((name) => [name, readFileSync(join(BOOKS!, name))])),
  );
  const counts = await pairs();
  expect(counts.slice(0, 3)).toEqual([
    ['A', 509],
    ['ABOUT', 2],
    ['ACT', 8],
  ]);
  expect([counts.length, counts.reduce((total, [, count]) => total + Number(count), 0)]).toEqual([
    22_107, 623_948,
  ]);
});

test.each([
  'ab',
  '^ab',
  'ab?c',
  'ab*',
  'ab{0}c',
  'ab+',
  'x|ab',
  'a.c',
  'a\\-b',
  '(?i:AB)',
  '😀?c',
  '\\p{Lu}',
  '',
])('grep finds every line that matches /%s/, in input order', async (pattern) => {
  using engine = new Engine();
  const lines = ['xab', 'ac', 'abc', 'a', 'x', 'a-b', '😀c', 'c', 'É'];
  const expression = new RegExp(pattern, pattern.includes('-') ? '' : 'u');
  const result = await engine.run(grep, printed(lines), { params: { pattern } });
  expect(await result.text()).toBe(printed(lines.filter((line) => expression.test(line))));
});

test('sort orders by code point, and keeps repeated and empty lines', async () => {
  using engine = new Engine();
  const result = await engine.run(sort, '😀\n～\nb\n\nB\nb\n', { reducers: 3 });
  expect(await result.text()).toBe('\nB\nb\nb\n～\n😀\n');
});

test('index lists each file once, in order', async () => {
  using engine = new Engine();
  const result = await engine.run(index, { 'a.txt': 'x y\nx\n', 'b.txt': 'y\nz\n' }, { reducers: 2 });
  expect(await result.text()).toBe('x\t1 a.txt\ny\t2 a.txt,b.txt\nz\t1 b.txt\n');
});

test.each([20_000, 2 ** 24])(
  'folds keep input order however a word reaches the combiner, in %i bytes',
  async (memoryBytes) => {
    using engine = new Engine();
    const text = Array.from(
      { length: 6000 },
      (_, n) =>
        ['a', 'b', 'A', '“a”', 'abcdefghijklm', `x${'yz'[n % 2].repeat(n % 40)}`][(n * n + (n >> 3)) % 6],
    ).join(' ');
    const pairs = text.match(/\p{L}+/gu)!.flatMap((word, n) =>
      n % 50
        ? [[word, n]]
        : [
            [word.toLowerCase(), n],
            [word, -n],
          ],
    );
    let n = -1;
    const map = (word, emit) =>
      ++n % 50 ? emit(word, `${n}`) : [emit(word.toLowerCase(), `${n}`), emit(word, `${-n}`)];
    const job = { input: 'words', splits: 1, map, combine: (a, b) => `${a},${b}` };
    const expected = [...Map.groupBy(pairs, ([word]) => word)].map(([word, all]) => [
      word,
      all.map(([, n]) => n).join(),
    ]);
    expect(await (await engine.run(job, text, { memoryBytes })).pairs()).toEqual(
      expected.sort((a, b) => compareKeys(a[0], b[0])),
    );
  },
);

test('wordcount counts a word with decomposed accents as the same word', async () => {
  using engine = new Engine();
  const text = 'naïve Café 한국';
  const result = await engine.run(wordcount, `${text}\n${text.normalize('NFD')}\n`);
  expect(await result.text()).toBe('Café\t2\nnaïve\t2\n한국\t2\n');
});

test('Chinese is counted word by word', async () => {
  using engine = new Engine();
  const result = await engine.run(segment, '我们喜欢中国。我们 like cafe\u0301\ncafé');
  expect(await result.text()).toBe('café\t2\nlike\t1\n中国\t1\n喜欢\t1\n我们\t2\n');
});
