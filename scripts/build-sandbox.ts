// Copies the sandbox's executor into dist/. Its package is 104 MB, nearly all for other platforms and other uses.
import { existsSync } from 'node:fs';
import { cp, rm } from 'node:fs/promises';
import { fileURLToPath } from 'node:url';
import { EXECUTORS } from '../core/worker/sandbox/executors.ts';

const source = fileURLToPath(new URL('.', import.meta.resolve('@microsoft/mxc-sdk/package.json')));
// An npm package may be installed on any platform.
const forAll = ['pack', 'publish'].includes(process.env.npm_command ?? '');
const names = forAll
  ? ['x64', 'arm64'].flatMap((arch) => Object.values(EXECUTORS).map((name) => `${arch}/${name}`))
  : [`${process.arch}/${EXECUTORS[process.platform]}`];

await rm('dist/sandbox', { recursive: true, force: true });
await cp(`${source}LICENSE.md`, 'dist/sandbox/LICENSE.md');
// There is none for Intel Macs.
for (const name of names.filter((name) => existsSync(`${source}bin/${name}`)))
  await cp(`${source}bin/${name}`, `dist/sandbox/${name}`);
