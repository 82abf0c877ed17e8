// Puts into dist/export what `labreduce export` makes its files from.
import { cpSync, globSync, rmSync } from 'node:fs';
import { basename } from 'node:path';
import { build } from 'esbuild';

rmSync('dist/export', { recursive: true, force: true });
await build({
  entryPoints: ['core/worker/export/main.ts'],
  outfile: 'dist/export/step.mjs',
  bundle: true,
  minify: true,
  platform: 'node',
  target: 'node24',
  format: 'esm',
  external: ['esbuild'],
  banner: { js: "const require = process.getBuiltinModule('node:module').createRequire(import.meta.url);" },
  logLevel: 'warning',
});
for (const file of globSync(['core/worker/export/*.{py,sh}', 'core/job/python/*.py'])) {
  cpSync(file, `dist/export/${basename(file)}`);
}
