// Starts the bundled Python. The build uses this too, to make the snapshot that spares each runner two seconds.
import { constants, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { zstdDecompressSync } from 'node:zlib';
import type { loadPyodide, PyodideAPI } from 'pyodide';
import type { PyBuffer } from 'pyodide/ffi';
import { builtPath } from '../../installed.ts';
import type { Print } from './language.ts';
import type { Callbacks, Driver } from './python-driver.ts';

export const PYTHON_FOLDER = builtPath('python');
export const SNAPSHOT_PATH = join(PYTHON_FOLDER, 'snapshot.zst');

export async function startPyodide(snapshot: 'make' | 'load'): Promise<PyodideAPI> {
  // Pyodide reads file flags through this old API, which the permission model refuses.
  Object.assign(process, { binding: () => ({ fs: constants }) });
  const bundled = (await import(pathToFileURL(join(PYTHON_FOLDER, 'pyodide.mjs')).href)) as {
    loadPyodide: typeof loadPyodide;
  };
  return bundled.loadPyodide({
    indexURL: PYTHON_FOLDER,
    // With a random seed, the order of a set would differ between PCs.
    env: { PYTHONHASHSEED: '0', TZ: 'UTC' },
    jsglobals: Object.create(null) as object,
    _sysExecutable: 'python',
    _makeSnapshot: snapshot === 'make',
    _loadSnapshot:
      snapshot === 'load'
        ? zstdDecompressSync(readFileSync(SNAPSHOT_PATH), { chunkSize: 2 ** 25 })
        : undefined,
  });
}

/** The driver on the bundled Python, in this thread. */
export async function pyodideDriver(print: Print): Promise<Driver> {
  const pyodide = await startPyodide('load');
  const decoder = new TextDecoder();
  const write = (bytes: Uint8Array): number => {
    print(decoder.decode(bytes, { stream: true }));
    return bytes.length;
  };
  pyodide.setStdout({ write });
  pyodide.setStderr({ write });
  pyodide.setStdin({ error: true });
  pyodide.unregisterJsModule('pyodide_js');
  const driver = pyodide.pyimport('labreduce_driver') as unknown as Driver;
  const lendingBytes = (host: Callbacks): Callbacks => ({
    ...host,
    read() {
      // Pyodide does not take Node's Buffer for bytes.
      const batch = host.read!() as Uint8Array | undefined;
      return batch && new Uint8Array(batch.buffer, batch.byteOffset, batch.length);
    },
    ones(joined: PyBuffer) {
      using view = new DisposableStack();
      return host.ones!(view.adopt(joined.getBuffer('u8'), (lent) => lent.release()).data as never);
    },
  });
  return {
    install: (sources) => driver.install(sources),
    outline: (host, seed) => driver.outline(host, seed),
    perform: (host, spec) => driver.perform(lendingBytes(host), spec),
    call_back_each: (step, reducers, lines) => driver.call_back_each(step, reducers, lines),
  };
}
