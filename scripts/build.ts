// Bundles the programs into dist/. `--no-ui` leaves the UI and the type declarations as they are.
import { existsSync } from 'node:fs';
import { cp, rm, readdir, writeFile } from 'node:fs/promises';
import { build, type BuildOptions } from 'esbuild';

const common: BuildOptions = {
  bundle: true,
  platform: 'node',
  format: 'esm',
  target: 'node24',
  outdir: 'dist',
  outExtension: { '.js': '.mjs' },
  // msgpackr's optional native addon has reports of corrupt strings.
  external: ['esbuild', 'electron', 'msgpackr-extract'],
  alias: { labreduce: './core/job/index.ts' },
  define: { 'process.env.MSGPACKR_NATIVE_ACCELERATION_DISABLED': '"true"' },
  // Bundled CommonJS packages still call require() for Node's own modules.
  banner: {
    js: "import { createRequire as requireFrom } from 'node:module'; const require = requireFrom(import.meta.url);",
  },
  logLevel: 'warning',
};

const old = existsSync('dist') ? await readdir('dist') : [];
await Promise.all(old.filter((name) => name.endsWith('.mjs')).map((name) => rm(`dist/${name}`)));

await Promise.all([
  // Split, so that a command loads only the code that it runs.
  build({
    ...common,
    splitting: true,
    entryPoints: {
      cli: 'main/cli/index.ts',
      client: 'main/client.ts',
      job: 'core/job/index.ts',
      'network-thread': 'main/network-thread.ts',
      desktop: 'main/desktop/index.ts',
    },
  }),
  // One file each, because a runner may read no other.
  build({
    ...common,
    entryPoints: { runner: 'main/runner.ts', 'sql-runner': 'main/sql-runner.ts' },
    alias: { ...common.alias, '@duckdb/node-bindings': './main/duckdb-bindings.cjs' },
    // V8 treats a function's variables as constants, but checks a module's on every use.
    format: 'iife',
    define: { ...common.define, 'import.meta.url': 'bundleUrl' },
    banner: { js: `${common.banner!.js} const bundleUrl = import.meta.url;` },
  }),
]);

await cp('examples/sample', 'dist/sample', { recursive: true });
await writeFile('dist/sample/index.json', JSON.stringify((await readdir('examples/sample')).sort()));

// Each step's module does its work when it is imported.
await import('./build-sandbox.ts');
await import('./build-jobs.ts');
if (!process.argv.includes('--no-ui'))
  await Promise.all([import('./build-types.ts'), import('./build-ui.ts')]);
