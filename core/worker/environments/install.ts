// One installation: offline, and inside the sandbox, since the installer and the packages' scripts are a user's files.
import { lstat, mkdir, open, writeFile } from 'node:fs/promises';
import { totalmem } from 'node:os';
import { delimiter, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { addAbortListener } from 'node:events';
import * as z from 'zod';
import { UserError } from '../../errors.ts';
import { pythonIn } from '../../job/environments/platform.ts';
import type { Package } from '../../job/environments/types.ts';
import type { Storage } from '../../storage/types.ts';
import type { Sandbox } from '../sandbox/types.ts';
import { RUNTIME_VARIABLES } from '../sandbox/view.ts';
import { noRoom, type EnvironmentDataset } from './stored.ts';
import { bytesIn, removeTree, syncTree } from './tree.ts';

const INSTALL_MS_MAX = 60 * 60_000;
const PROCESSES_MAX = 256;
const OUTPUT_LENGTH_MAX = 65_536;
const REASON_LENGTH_MAX = 1000;
/** What a shell or the installer sets for itself. */
const NOT_OF_THE_ENVIRONMENT = /^(_|PWD|OLDPWD|SHLVL|PS1|PROMPT|MAMBA_\w+)$/;

/** Fills `folder`, which must not exist, and syncs it. */
export type Install = (
  dataset: EnvironmentDataset,
  folder: string,
  roomBytes: number,
  signal: AbortSignal,
) => Promise<{ bytes: number; variables: Record<string, string> }>;

export interface InstallPorts {
  storage: Pick<Storage, 'readBlob'>;
  sandbox: Sandbox;
  /** Whether to rank below every other program, as runners do. */
  lowPriority(): boolean;
}

export const prefixIn = (folder: string): string => join(folder, 'env');

const notInstalled = (reason: string): UserError =>
  new UserError('environment-not-installed', `The job's packages could not be installed: ${reason}`, {
    reason,
  });

async function fetchFiles(
  storage: InstallPorts['storage'],
  { contents: { environment, chunks } }: EnvironmentDataset,
  folder: string,
  signal: AbortSignal,
): Promise<void> {
  const remaining = [...chunks];
  for (const [index, { kind, file }] of environment.packages.entries()) {
    await using handle = await open(join(folder, file), 'wx', kind === 'installer' ? 0o700 : 0o600);
    for (const { id } of remaining.splice(0, environment.chunkCounts[index]))
      await handle.appendFile(await storage.readBlob(id, signal));
  }
}

class Installation {
  readonly #ports: InstallPorts;
  readonly #folder: string;
  readonly #roomBytes: number;
  readonly #signal: AbortSignal;
  readonly #variables: Record<string, string>;

  constructor(ports: InstallPorts, folder: string, work: string, roomBytes: number, signal: AbortSignal) {
    this.#ports = ports;
    this.#folder = folder;
    this.#roomBytes = roomBytes;
    this.#signal = signal;
    const { PATH = '', SystemRoot, ComSpec, PATHEXT } = ports.sandbox.programVariables();
    const own = [
      'HOME',
      'USERPROFILE',
      'APPDATA',
      'LOCALAPPDATA',
      'TMPDIR',
      'TEMP',
      'TMP',
      'MAMBA_ROOT_PREFIX',
    ];
    this.#variables = {
      PATH,
      ...(SystemRoot && { ComSpec: ComSpec ?? 'cmd.exe', PATHEXT: PATHEXT ?? '.EXE;.BAT' }),
      ...Object.fromEntries(own.map((name) => [name, work])),
      ...RUNTIME_VARIABLES,
      MAMBA_NO_RC: 'true',
    };
  }

  /** Resolves with the end of what the command printed. */
  async run(...command: [string, ...string[]]): Promise<string> {
    const deadline = AbortSignal.timeout(INSTALL_MS_MAX);
    const child = await this.#ports.sandbox.spawn({
      command,
      readOnly: [],
      scratch: this.#folder,
      variables: this.#variables,
      startsPrograms: true,
      lowPriority: this.#ports.lowPriority(),
      limits: () => ({
        memoryBytes: totalmem() / 2,
        processes: PROCESSES_MAX,
        scratchBytes: this.#roomBytes,
      }),
    });
    using _ = addAbortListener(AbortSignal.any([this.#signal, deadline]), () => child.kill());
    const printed = { stdout: '', stderr: '' };
    for (const name of ['stdout', 'stderr'] as const)
      child[name]
        .setEncoding('utf8')
        .on('data', (text) => (printed[name] = (printed[name] + text).slice(-OUTPUT_LENGTH_MAX)));
    child.stdin.end();
    const { succeeded, status, exceeded } = await child.ended;
    child.kill();
    this.#signal.throwIfAborted();
    if (exceeded === 'scratchBytes') throw noRoom(this.#roomBytes);
    if (deadline.aborted) throw notInstalled('it took over an hour.');
    if (!succeeded) throw notInstalled(printed.stderr.trim().slice(-REASON_LENGTH_MAX) || status);
    return printed.stdout;
  }

  /** Packages such as Java and GDAL set variables in scripts of their own. Running those once spares every job a shell. */
  async activate(installer: string, prefix: string): Promise<Record<string, string>> {
    const script = "console.log('\\n' + JSON.stringify(process.env))";
    const printed = await this.run(installer, 'run', '--prefix', prefix, process.execPath, '-e', script);
    const all = z.record(z.string(), z.string()).parse(JSON.parse(printed.trimEnd().split('\n').at(-1)!));
    const variables = Object.entries(all)
      .filter(([name, value]) => value !== this.#variables[name] && !NOT_OF_THE_ENVIRONMENT.test(name))
      .map(([name, value]): [string, string] =>
        name.toUpperCase() === 'PATH'
          ? [
              'PATH',
              value
                .split(delimiter)
                .filter((folder) => folder.startsWith(prefix))
                .join(delimiter),
            ]
          : [name, value],
      );
    return Object.fromEntries(variables);
  }
}

export const installer =
  (ports: InstallPorts): Install =>
  async (dataset, folder, roomBytes, signal) => {
    const { environment, chunks } = dataset.contents;
    if (chunks.reduce((sum, { bytes }) => sum + bytes, 0) > roomBytes) throw noRoom(roomBytes);
    const [prefix, work] = [prefixIn(folder), join(folder, 'work')];
    const archives = join(work, 'archives');
    await mkdir(archives, { recursive: true });
    await fetchFiles(ports.storage, dataset, archives, signal);
    const pathsOf = (wanted: Package['kind']): string[] =>
      environment.packages.filter(({ kind }) => kind === wanted).map(({ file }) => join(archives, file));
    const [[micromamba = ''], wheels] = [pathsOf('installer'), pathsOf('wheel')];
    const [list, wheelList] = [join(work, 'packages.txt'), join(work, 'wheels.txt')];
    const addresses = (paths: string[]): string =>
      paths.map((path) => `${pathToFileURL(path).href}\n`).join('');
    await writeFile(list, `@EXPLICIT\n${addresses(pathsOf('conda'))}`);
    await writeFile(wheelList, addresses(wheels));

    // From here on the folder holds what a user's code wrote, so the node writes nothing more in it.
    const installation = new Installation(ports, folder, work, roomBytes, signal);
    const flags = ['--yes', '--quiet', '--offline', '--no-shortcuts'];
    await installation.run(micromamba, 'create', ...flags, '--prefix', prefix, '--file', list);
    if (wheels.length > 0)
      await installation.run(
        pythonIn(prefix),
        '-I',
        '-m',
        'pip',
        'install',
        '--no-index',
        '--no-deps',
        '-r',
        wheelList,
      );
    const variables = await installation.activate(micromamba, prefix);
    // Jobs are shown the prefix, so a link in its place would show them whatever it points to.
    if (!(await lstat(prefix).catch(() => null))?.isDirectory())
      throw notInstalled('the installer made no folder.');
    await removeTree(work);
    const bytes = await bytesIn(folder);
    if (bytes > roomBytes) throw noRoom(roomBytes);
    await syncTree(folder);
    return { bytes, variables };
  };
