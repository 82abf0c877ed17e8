import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Command } from 'commander';
import { afterAll, describe, expect, test } from 'vitest';
import { findProgram } from '../../../core/worker/languages/programs.ts';
import { respellHadoopFlags } from '../../../main/cli/options/hadoop-flags.ts';
import { addStreamingOptions, streamingProgram } from '../../../main/cli/options/streaming.ts';
import { never, Workbench } from '../../support/executors.ts';

const bench = new Workbench();
afterAll(() => bench[Symbol.asyncDispose]());
const pc = await bench.pc();

const compile = async (...args) =>
  streamingProgram(
    addStreamingOptions(new Command()).parse(respellHadoopFlags(args), { from: 'user' }).opts(),
  );
const run = async (files, args, options?) => bench.run(pc, await compile(...args), files, options);

function write(name, text) {
  const path = join(bench.folder, name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text, { mode: 0o644 });
  return path;
}

describe.skipIf(process.platform === 'win32')('with Unix tools', () => {
  const total = `awk -F'\\t' '$1 != k { if (k) print k "\\t" n; k = $1; n = 0 } { n += $2 } END { if (k) print k "\\t" n }'`;

  test('a mapper, a combiner and several reducers count words, with counters and status', async () => {
    const mapper = `echo reporter:status:begun >&2; tr ' ' '\\n' | sed 's/$/\\t1/'; echo reporter:counter:Maps,done,1 >&2`;
    const combiner = `${total}; echo reporter:counter:Maps,combined,1 >&2`;
    const args = ['-mapper', mapper, '-combiner', combiner, '-reducer', total, '-D', 'mapred.reduce.tasks=3'];
    const ran = await run({ a: 'b a 中\r\nc a', b: 'a d\n' }, args);
    expect(ran).toMatchObject({ text: 'a\t3\nb\t1\nc\t1\nd\t1\n中\t1\n', log: 'Status: begun\n'.repeat(2) });
    expect(ran.counters).toEqual({ 'Maps.done': 2, 'Maps.combined': 1 });
    expect(ran.parts).toHaveLength(3);
  });

  test('each file has a mapper of its own, which is told its name, and may stop reading', async () => {
    const mapper = 'echo "$mapreduce_map_input_file $GREETING $my_option $(head -n 1)"';
    const args = ['-mapper', mapper, '-reducer', 'NONE', '-cmdenv', 'GREETING=a=b', '-Dmy.option=7'];
    const { text } = await run({ 'x/a.txt': `first\n${'more\n'.repeat(1e5)}`, 'y.txt': 'only' }, args);
    expect(text).toBe('x/a.txt a=b 7 first\ny.txt a=b 7 only\n');
  });

  const addresses = { a: '11.12.1.2\n11.14.2.3\n11.11.4.1\n11.12.1.1\n11.14.2.2\n11.9.1.1\n' };
  const dotted = [
    'stream.map.output.field.separator=.',
    'stream.num.map.output.key.fields=4',
    'map.output.key.field.separator=.',
  ];
  const defined = (...more) => [...dotted, ...more].flatMap((property) => ['-D', property]);

  test('some fields of a key choose its reducer, and all of them its order', async () => {
    const args = defined('mapreduce.partition.keypartitioner.options=-k1,2', 'mapreduce.job.reduces=5');
    const { parts } = await run(addresses, [
      ...args,
      '-reducer',
      'cut -f1',
      '-partitioner',
      'org.apache.hadoop.mapred.lib.KeyFieldBasedPartitioner',
    ]);
    expect(parts).toEqual(
      expect.arrayContaining([
        expect.stringContaining('11.12.1.1\n11.12.1.2\n'),
        expect.stringContaining('11.14.2.2\n11.14.2.3\n'),
      ]),
    );
  });

  test('a comparator sorts fields as numbers and in reverse, across the parts too', async () => {
    const args = defined(
      'mapreduce.job.output.key.comparator.class=org.apache.hadoop.mapreduce.lib.partition.KeyFieldBasedComparator',
      'mapreduce.partition.keycomparator.options=-k2,2nr -k4r',
      'mapreduce.job.reduces=2',
    );
    const { text } = await run(addresses, [...args, '-mapper', '/bin/cat', '-reducer', 'cut -f1']);
    expect(text).toBe('11.14.2.3\n11.14.2.2\n11.12.1.2\n11.12.1.1\n11.11.4.1\n11.9.1.1\n');
  });

  test('the aggregate reducer folds by the prefix of each key', async () => {
    const lines = [
      'LongValueSum:n\t9007199254740992',
      'LongValueSum:n\t1',
      'DoubleValueSum:d\t1.5',
      'DoubleValueSum:d\t.5',
      'UniqValueCount:u\tx',
      'UniqValueCount:u\tx',
    ];
    const { text } = await run({ a: lines.join('\n') }, ['-mapper', 'cat', '-reducer', 'aggregate']);
    expect(text).toBe('d\t2.0\nn\t9007199254740993\nu\t1\n');
  });

  test.each([
    [['-reducer', 'cat', '-D', 'mapred.reduce.tasks=2'], 'a;1\tx\na b;2\nalone\nb;3\n'],
    [[], 'a;1\tx\na b;2\nalone\nb;3\n'],
    [['-reducer', 'NONE'], 'b;3\na b;2\na;1\tx\nalone\n'],
  ])('the output separator stands between key and value, with %j', async (args, expected) => {
    const flags = ['-mapper', 'cat', '-D', 'mapreduce.output.textoutputformat.separator=;', ...args];
    const { text } = await run({ a: 'b\t3\na b\t2\na\t1\tx\nalone\n' }, flags);
    // A reducer gets a tab after every key.
    expect(text).toBe(args[1] === 'cat' ? expected.replace('alone', 'alone;') : expected);
  });

  test('10 MB on standard error is capped in the log, and a last line needs no newline', async () => {
    const ran = await run({ a: 'x\n' }, [
      '--mapper',
      `head -c 10000000 /dev/zero | tr '\\0' e >&2; printf 'a\\t1\\nb\\t2'`,
    ]);
    expect(ran.text).toBe('a\t1\nb\t2\n');
    expect(ran.log).toMatch(/^e{60000}.*\n.*left out/s);
    expect(ran.log.length).toBeLessThan(70_000);
  });

  test('a program that prints half and exits 3 leaves nothing', async () => {
    const ran = await run({ a: 'x\ny\n' }, [
      '--mapper',
      'head -n 1; echo out of cheese >&2; exit 3',
      '--reducer',
      'NONE',
    ]);
    expect(ran).toMatchObject({
      kind: 'failed',
      blame: 'job',
      failure: { message: expect.stringMatching(/exited with code 3: out of cheese$/) },
    });
    await expect.poll(pc.scratchFiles).toEqual([]);
  });

  test.each([
    ['yes', { outputBytesMax: 2 ** 20 }, 'output-too-large'],
    ['sleep 1000', { stallMs: 500 }, 'stalled'],
    [`printf '\\377\\n'`, {}, 'program-output'],
  ])('the mapper %s is stopped', async (mapper, options, code) => {
    expect(
      (await run({ a: 'x\n' }, ['--mapper', mapper, '--reducer', 'NONE'], options)).failure,
    ).toMatchObject({ code });
  });

  test.skipIf(!findProgram('ps'))("a program's memory counts towards its task's", async () => {
    const args = ['--mapper', `head -c 200000000 /dev/zero | tail -n 1 | sleep 1000`];
    expect((await run({ a: 'x\n' }, args, { memoryBytes: 2 ** 26 })).failure).toMatchObject({
      code: 'out-of-memory',
    });
  });

  test('a script with a BOM, CRLF and no run bit runs from a path with spaces and Chinese', async () => {
    const path = write(
      '我的 脚本/映射 器.sh',
      '\ufeff#!/bin/sh\r\ntr a-z A-Z\r\ncat "the list/extra.txt"\r\n',
    );
    const folder = dirname(write('the list/extra.txt', 'EXTRA\n'));
    for (const args of [
      [path],
      [`"${path}"`],
      ['映射 器.sh', '-file', path],
      [`sh ${path}`, '--file', path],
    ]) {
      expect((await run({ a: 'x\n' }, ['--mapper', ...args, '-files', folder])).text).toBe('EXTRA\nX\n');
    }
  });

  test.skipIf(!findProgram('python3'))("a Python script's traceback names its own line", async () => {
    const path = write(
      'map.py',
      '#!/nowhere/bin/python\nimport sys\nfor line in sys.stdin:\n    print(int(line))\n',
    );
    expect((await run({ a: '1\nx\n' }, ['--mapper', path])).failure).toMatchObject({
      message: expect.stringContaining('ValueError'),
      at: { file: 'map.py', line: 4, text: 'print(int(line))' },
    });
  });

  test('a PC runs programs only if it allows them and has them', async () => {
    const strict = await bench.pc('strict', { allowsPrograms: () => false });
    const needs = async (mapper) =>
      (await pc.describe(await compile('--mapper', mapper), {}, never)).programs;
    expect(await needs('A=1 cut -f1 | "no such" -x && echo sort')).toEqual(['cut', 'no such']);
    expect([pc.hasPrograms(['cut']), pc.hasPrograms(['cut', 'no such'])]).toEqual([true, false]);
    expect([pc, strict].map((each) => each.hasPrograms(['a shell']))).toEqual([true, false]);
    expect(await needs('echo')).toEqual(['a shell']);
    const ran = await bench.run(strict, await compile('--mapper', 'cat'), { a: 'x' });
    expect(ran).toMatchObject({
      blame: 'pc',
      failure: { message: expect.stringContaining('labreduce doctor') },
    });
  });
});

test.each([
  [['-mapper', 'cat', '-partitioner', 'com.example.Mine'], /runs no Java classes/],
  [['-mapper', 'cat', '-file', 'absent.py'], /no file or folder at absent\.py/],
  [['-mapper', 'cat', '-D', 'mapreduce.job.reduces=many'], /must be a whole number/],
  [['-mapper', 'cat', '-D', 'mapred.reduce.tasks=1', '-D', 'mapreduce.job.reduces=2'], /given twice/],
  [['-mapper', 'cat', '-D', 'mapred.output.compress=yes'], /must be true or false/],
  [
    ['-mapper', 'cat', '-Dmapred.output.compress=true', '-Dmapred.output.compression.codec=BZip2Codec'],
    /codec BZip2Codec/,
  ],
  [['-mapper', 'cat', '-io', 'typedbytes'], /-io typedbytes/],
  [['-mapper', 'cat', '-inputreader', 'StreamXmlRecord'], /support -inputreader/],
  [['-mapper', 'cat', '-D', 'stream.map.output=rawbytes'], /stream\.map\.output=rawbytes/],
  [['-mapper', 'cat', '-D', 'stream.map.input.ignoreKey=false'], /ignoreKey=false/],
  [['-mapper', 'cat', '-D', 'mapred.output.value.groupfn.class=a.B'], /groupfn/],
  [['-mapper', 'cat', '-D', 'mapred.input.format.class=a.NLineInputFormat'], /NLineInputFormat/],
  [
    ['-mapper', 'cat', '-inputformat', 'KeyValueTextInputFormat', '-Dkey.value.separator.in.input.line=,'],
    /key\.value\.separator/,
  ],
])('%j is refused', async (args, message) => {
  await expect(compile(...args)).rejects.toThrow(message);
});
