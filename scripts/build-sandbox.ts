// Copies the sandbox's executor into dist/.
import { rm } from 'node:fs/promises';
import { EXECUTORS } from '../core/worker/sandbox/executors.ts';
import { addExecutor } from '../packaging/sandbox-executor.ts';

// An npm package may be installed on any platform.
// `prepare` runs the build itself: `npm run` would change this variable.
const forAll = ['pack', 'publish'].includes(process.env.npm_command ?? '');
const platforms = forAll
  ? Object.keys(EXECUTORS).flatMap((system) => [`${system}-x64`, `${system}-arm64`])
  : [`${process.platform}-${process.arch}`];

await rm('dist/sandbox', { recursive: true, force: true });
for (const platform of platforms) await addExecutor('dist', platform);
