// Drives this account's micromamba, mamba or conda. Their commands and JSON agree in all that is used here.
import { execFile } from 'node:child_process';
import { basename } from 'node:path';
import { promisify } from 'node:util';
import which from 'which';
import * as z from 'zod';
import { UserError } from '../../errors.ts';
import { withoutCredentials, type EnvironmentRequest } from './request.ts';

const OUTPUT_BYTES_MAX = 64 * 2 ** 20;
const REASON_LENGTH_MAX = 2000;

/** The oldest systems that LabReduce runs on. A solver would otherwise choose builds that need this PC's own. */
function baseline(platform: string): Record<string, string> {
  const [system, processor] = platform.split('-');
  return {
    CONDA_OVERRIDE_CUDA: '',
    ...(processor === '64' && { CONDA_OVERRIDE_ARCHSPEC: 'x86_64' }),
    ...(system === 'linux' && { CONDA_OVERRIDE_GLIBC: '2.28', CONDA_OVERRIDE_LINUX: '4.18' }),
    ...(system === 'osx' && { CONDA_OVERRIDE_OSX: '13.5' }),
    ...(system === 'win' && { CONDA_OVERRIDE_WIN: '10' }),
  };
}

const planSchema = z.object({
  actions: z.object({
    LINK: z.array(z.object({ name: z.string(), version: z.string(), build_string: z.string() })),
  }),
});
export type Planned = z.infer<typeof planSchema>['actions']['LINK'][number];

const complaintSchema = z.object({
  message: z.string().optional(),
  log_history: z.array(z.object({ level: z.string(), message: z.string() })).default([]),
});

function reasonIn({
  stdout,
  stderr,
  message,
}: {
  stdout?: string;
  stderr?: string;
  message: string;
}): string {
  try {
    const complaint = complaintSchema.parse(JSON.parse(stdout!));
    const logged = complaint.log_history.find(({ level }) => level === 'error' || level === 'critical');
    return (complaint.message ?? logged!.message).trim();
  } catch {
    return stderr?.trim() || message;
  }
}

/** Resolves with what the program printed. If it fails, the packages cannot be had, and its words say why. */
export async function runTool(
  path: string,
  args: string[],
  options: { cwd: string; env?: NodeJS.ProcessEnv; signal?: AbortSignal },
): Promise<string> {
  try {
    const running = promisify(execFile)(path, args, {
      ...options,
      maxBuffer: OUTPUT_BYTES_MAX,
      windowsHide: true,
    });
    running.child.stdin!.end();
    return (await running).stdout;
  } catch (error) {
    options.signal?.throwIfAborted();
    throw unsolved(reasonIn(error as Error));
  }
}

export function unsolved(said: string): UserError {
  const reason = withoutCredentials(said).slice(-REASON_LENGTH_MAX);
  // These are micromamba's and mamba's words for a package that was asked for by name. conda's are passed on below.
  const name = /^ {4}[├└]─ (\S+).* does not exist/m.exec(reason)?.[1];
  if (name) {
    const message = `Your conda channels have no package "${name}" of that version and platform. Check its spelling. R's packages start with r-, and one that only pip has goes in an --env file.`;
    return new UserError('unknown-package', message, { name });
  }
  const message = `The packages could not be fetched. Check their names and versions, and that this PC can reach its conda channels.\n${reason}`;
  return new UserError('packages-unsolved', message, { reason });
}

function findSolver(): string {
  // A shell that conda has set up may have it as a function only, and then names the program in a variable.
  const path = ['micromamba', process.env.MAMBA_EXE, 'mamba', process.env.CONDA_EXE, 'conda']
    .map((name) => name && which.sync(name, { nothrow: true }))
    .find(Boolean);
  if (path) return path;
  const message =
    'Packages need micromamba, mamba or conda on this PC, and none was found. Install one, such as with Miniforge, and try again. The other PCs need nothing.';
  throw new UserError('no-solver', message);
}

export class Solver {
  readonly #path = findSolver();
  readonly #request: EnvironmentRequest;
  readonly #options: Parameters<typeof runTool>[2];
  #channels: Promise<string[]> | undefined;

  /** Archives are downloaded into `cache`, since the person's own cache may hold a package only unpacked. */
  constructor(request: EnvironmentRequest, cache: string, signal?: AbortSignal) {
    this.#request = request;
    const { platform } = request;
    const env = { ...baseline(platform), ...process.env, CONDA_PKGS_DIRS: cache, CONDA_SUBDIR: platform };
    this.#options = { cwd: cache, env, signal };
  }

  /** The packages in the order of installing. */
  async plan(prefix: string, specs: string[], ...flags: string[]): Promise<Planned[]> {
    const printed = await this.create(prefix, specs, '--dry-run', ...flags);
    return planSchema.parse(JSON.parse(printed)).actions.LINK;
  }

  async create(prefix: string, specs: string[], ...flags: string[]): Promise<string> {
    const channels = await (this.#channels ??= this.#channelFlags());
    return this.#run([
      'create',
      '--yes',
      '--json',
      `--prefix=${prefix}`,
      ...channels,
      ...flags,
      '--',
      ...specs,
    ]);
  }

  async #channelFlags(): Promise<string[]> {
    const { channels } = this.#request;
    const named = channels.filter((name) => name !== 'nodefaults').map((name) => `--channel=${name}`);
    if (channels.includes('nodefaults') && named.length > 0) return ['--override-channels', ...named];
    // With no channel set, micromamba and mamba use conda-forge by themselves, and conda does not.
    if (!basename(this.#path).startsWith('conda')) return named;
    const sources = JSON.parse(await this.#run(['config', '--show-sources', '--json'])) as Record<
      string,
      object
    >;
    const isSet = Object.values(sources).some((source) => 'channels' in source);
    return isSet ? named : ['--override-channels', ...named, '--channel=conda-forge'];
  }

  #run(args: string[]): Promise<string> {
    return runTool(this.#path, args, this.#options);
  }
}
