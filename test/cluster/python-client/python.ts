import { execFile, execFileSync, spawnSync } from 'node:child_process';
import { delimiter, dirname } from 'node:path';
import { promisify } from 'node:util';
import { LAUNCHER, type Pc } from '../../support/nodes.ts';

export const hasPython = (...modules: string[]) =>
  spawnSync('python3', ['-c', `import ${['sys', ...modules].join()}; assert sys.version_info >= (3, 10)`])
    .status === 0;

export const wheel = () => String(execFileSync(process.execPath, [LAUNCHER, 'python-client'])).trim();

/** Runs Python in the PC's folder with the client on its path. Rejects with what it printed if it fails. */
export async function python(pc: Pc, args: string[], PYTHONPATH = wheel()): Promise<string> {
  const PATH = [dirname(process.execPath), process.env.PATH].join(delimiter);
  const env = { ...process.env, PATH, PYTHONPATH, PYTHONDONTWRITEBYTECODE: '1', LABREDUCE_HOME: pc.home };
  return (await promisify(execFile)('python3', args, { env, cwd: pc.options.cwd })).stdout;
}
