import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { compileFunction } from 'node:vm';
import { expect, onTestFinished, test } from 'vitest';
import { compileFile, compileSources } from '../../../core/job/compile.ts';

function folderWith(files) {
  const folder = mkdtempSync(join(tmpdir(), 'labreduce 编译 '));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
  return folder;
}

function exportsOf(program) {
  const module = { exports: {} };
  compileFunction(program.code, ['module', 'require'])(module, () => ({ sum: 'the API' }));
  return module.exports;
}

const job = {
  'job.ts': `import { sum } from 'labreduce'; import { n } from './lib/n.js'; export default [sum, n as number];`,
  'lib/n.ts': `import data from '../data.json'; export const n: number = data.n;`,
  'data.json': '{"n": 7}',
};

test('a job file is bundled with its own modules and npm packages, wherever it is', async () => {
  const folder = folderWith({
    ...job,
    'job.ts': `${job['job.ts']} export { default as twice } from 'twice';`,
    'node_modules/twice/index.js': 'module.exports = (n) => 2 * n;',
  });
  const program = await compileFile(join(folder, 'job.ts'));
  expect(exportsOf(program).default).toEqual(['the API', 7]);
  expect(exportsOf(program).twice(4)).toBe(8);
  expect(program.sources.map(({ name }) => name)).toEqual(['job.ts', 'data.json', 'lib/n.ts']);
  expect(JSON.stringify(program)).not.toContain('编译');
});

test('sent files import one another', async () => {
  const program = await compileSources(Object.entries(job).map(([name, text]) => ({ name, text })));
  expect(exportsOf(program).default).toEqual(['the API', 7]);
});

test("sent files cannot name a file on the node's disk", async () => {
  const map = { version: 3, sources: ['private-name'], mappings: 'AAAA' };
  const folder = folderWith({ 'private.json': JSON.stringify(map) });
  const file = join(folder, 'private.json');
  const compile = (text) => compileSources([{ name: 'job.ts', text }]);
  for (const text of [`export * from ${JSON.stringify(file)}`, `export * from 'zod'`]) {
    await expect(compile(text)).rejects.toThrow('Cannot find');
  }
  await expect(compile('export default (x) => require(`./tsconfig${x}.json`)')).rejects.toThrow('in full');
  const mapped = await compile(`export default 1\n//# sourceMappingURL=${pathToFileURL(file).href}`);
  expect(JSON.parse(mapped.sourceMap).sources).toEqual(['sent:job.ts']);
});

test.each([
  ['\nexport default { map( }', /^job\.ts:2: Expected/],
  [
    `import { readFileSync } from 'node:fs'; readFileSync('x')`,
    /^job\.ts:1: A job cannot import Node's "node:fs"/,
  ],
  [`require('child_process')`, /cannot import Node's "child_process"/],
  [`import { summ } from 'labreduce'; summ()`, /No matching export in "labreduce" for import "summ"/],
  [`await 1`, /cannot use await outside a function/],
  [Buffer.from('\ufeffexport default {}', 'utf16le'), /job\.ts is not UTF-8/],
])('%j is refused in one message', async (text, message) => {
  const compiling = compileFile(join(folderWith({ 'job.ts': text }), 'job.ts'));
  await expect(compiling).rejects.toMatchObject({
    name: 'UserError',
    message: expect.stringMatching(message),
  });
});

test('a Python job brings the modules that it imports, and no others', async () => {
  const folder = folderWith({
    'job.py': 'import re, helper as h\nfrom kit import (\n  tools, # one\n)\n',
    'helper.py': '',
    'kit/__init__.py': '',
    'kit/tools.py': 'from . import inner\nfrom .other import x',
    'kit/inner.py': '',
    'kit/other.py': '',
    'unrelated.py': '',
  });
  const { sources } = await compileFile(join(folder, 'job.py'));
  expect(sources.map(({ name }) => name).join(' ')).toBe(
    'job.py helper.py kit/__init__.py kit/tools.py kit/inner.py kit/other.py',
  );
});
