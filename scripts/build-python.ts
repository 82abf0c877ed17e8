// Puts Pyodide into dist/python, with a snapshot of its memory after it has started and loaded the driver.
import { hash } from 'node:crypto';
import { cpSync, existsSync, globSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { zstdCompressSync } from 'node:zlib';
import { PYTHON_FOLDER, SNAPSHOT_PATH, startPyodide } from '../core/worker/languages/pyodide.ts';

const PYODIDE_FILES =
  'package.json pyodide.mjs pyodide.asm.mjs pyodide.asm.wasm pyodide-lock.json python_stdlib.zip';
/** Importing one of these from the snapshot costs a job nothing. */
const PRELOADED = 'labreduce_driver, collections, csv, heapq, itertools, operator, re, statistics, string';

const installed = dirname(fileURLToPath(import.meta.resolve('pyodide')));
const ours = globSync('core/job/python/*.py').sort();
const ingredients = [
  join(installed, 'package.json'),
  'scripts/build-python.ts',
  'core/worker/languages/pyodide.ts',
  ...ours,
];
const stamp = join(
  PYTHON_FOLDER,
  hash('sha256', ingredients.map((file) => readFileSync(file, 'utf8')).join()),
);

// Making the snapshot takes seconds, so it is kept while its ingredients stay the same.
if (!existsSync(stamp)) {
  rmSync(PYTHON_FOLDER, { recursive: true, force: true });
  mkdirSync(PYTHON_FOLDER, { recursive: true });
  for (const name of PYODIDE_FILES.split(' ')) cpSync(join(installed, name), join(PYTHON_FOLDER, name));
  // An environment's Python runs them from here.
  for (const file of ours) cpSync(file, join(PYTHON_FOLDER, basename(file)));
  const pyodide = await startPyodide('make');
  for (const file of ours) {
    pyodide.FS.writeFile(basename(file), readFileSync(file));
  }
  pyodide.runPython(`import ${PRELOADED}`);
  writeFileSync(SNAPSHOT_PATH, zstdCompressSync(pyodide.makeMemorySnapshot()));
  writeFileSync(stamp, '');
}
