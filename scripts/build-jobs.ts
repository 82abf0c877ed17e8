// Builds what jobs need. Each file at the top of core/job/builtins becomes a built-in; code that they share goes in a subfolder.
import { globSync } from 'node:fs';
import { mkdir, rm, writeFile } from 'node:fs/promises';
import { basename } from 'node:path';
import { compileFile } from '../core/job/compile.ts';

await rm('dist/jobs', { recursive: true, force: true });
await mkdir('dist/jobs', { recursive: true });
await Promise.all(
  globSync('core/job/builtins/*.ts').map(async (file) => {
    const name = basename(file, '.ts');
    await writeFile(`dist/jobs/${name}.json`, JSON.stringify({ ...(await compileFile(file)), name }));
  }),
);

await Promise.all([
  import('./build-python.ts'),
  import('./build-python-client.ts'),
  import('./build-export.ts'),
]);
