// A Python that is already on this machine, standing in for an installed environment, so that no solver is needed.
import { spawnSync } from 'node:child_process';
import { dirname } from 'node:path';
import { thisPlatform } from '../../core/job/environments/platform.ts';
import { findProgram } from '../../core/worker/languages/programs.ts';

const PROBE = `import importlib.util, json, sys
assert sys.version_info >= (3, 10)
print(json.dumps({'prefix': sys.prefix, 'executable': sys.executable, 'hasNumpy': bool(importlib.util.find_spec('numpy'))}))`;

const program = process.env.LABREDUCE_PYTHON ?? findProgram('python3');
const probe = program ? spawnSync(program, ['-I', '-c', PROBE], { encoding: 'utf8' }) : undefined;

/** The one that LABREDUCE_PYTHON names, or else python3. */
export const cpython = probe?.status === 0 ? JSON.parse(probe.stdout) : undefined;

/** An executor's option, by which every environment is that Python. */
export const environments = {
  open: async () => ({
    prefix: cpython.prefix,
    variables: { PATH: dirname(cpython.executable) },
    [Symbol.dispose]() {},
  }),
};

export const withPackages = (program) => ({
  ...program,
  environment: { dataset: 'on-this-machine', platform: thisPlatform() },
});
