import { Readable } from 'node:stream';
import type { Connection } from '../../core/api/client/connection.ts';
import { toFrames } from '../../core/api/contract/frames.ts';
import { UserError } from '../../core/errors.ts';
import type { FileStream } from '../../core/formats/types.ts';
import { thisPlatform } from '../../core/job/environments/platform.ts';
import {
  badPackage,
  keyOf,
  knownPlatform,
  requestFor,
  splitPackages,
  type EnvironmentRequest,
} from '../../core/job/environments/request.ts';
import type { EnvironmentRef } from '../../core/job/environments/types.ts';
import type { Program } from '../../core/job/types.ts';
import { temporaryFolder } from '../temporary-folder.ts';

export interface PackageOptions {
  /** conda packages for a Python or Streaming job, such as `['numpy', 'pandas=3']`. */
  packages?: string[];
  /** The path of an `environment.yml`. */
  environmentFile?: string;
  /** The PCs that the packages are for, such as `win-64`. The default is this PC's platform. */
  platform?: string;
}

interface Watcher {
  signal?: AbortSignal;
  onNote: (note: string) => void;
}

const solving = new WeakMap<Connection, Promise<unknown>>();

/** A script's requests take turns, so that many jobs which start at once share one solve. */
function stored(node: Connection, request: EnvironmentRequest, watcher: Watcher): Promise<EnvironmentRef> {
  const turn = Promise.resolve(solving.get(node)).then(() => findOrSolve(node, request, watcher));
  solving.set(
    node,
    turn.catch(() => {}),
  );
  return turn;
}

async function findOrSolve(
  node: Connection,
  request: EnvironmentRequest,
  { signal, onNote }: Watcher,
): Promise<EnvironmentRef> {
  const known = await node.call('findEnvironment', { key: keyOf(request) }, signal);
  if (known) return known;

  const { solve } = await import('../../core/job/environments/solve.ts');
  onNote(`Fetching ${request.specs.join(', ')} for ${request.platform}. Each PC then installs them once.`);
  await using folder = await temporaryFolder();
  const { solution, files } = await solve(request, folder.path, signal);
  function* all(): Generator<FileStream> {
    yield { name: 'solution', bytes: Readable.from([Buffer.from(JSON.stringify(solution))]) };
    yield* files;
  }
  const options = { name: null, reading: {}, environment: true };
  return await node.exchange<EnvironmentRef>('upload', { options, body: toFrames(all()), signal });
}

/** Gives the program the environment that the options ask for, if any. */
export async function withEnvironment(
  node: Connection,
  program: Program,
  { packages = [], environmentFile, platform }: PackageOptions,
  watcher: Watcher,
): Promise<Program> {
  if (packages.length === 0 && environmentFile === undefined) {
    if (platform === undefined) return program;
    if (['streaming', 'command'].includes(program.language))
      return { ...program, platform: knownPlatform(platform) };
    throw new UserError('bad-option', '--platform says which PCs the packages are for. Add --with or --env.');
  }
  const file =
    environmentFile === undefined
      ? undefined
      : await (
          await import('../../core/job/environments/environment-file.ts')
        ).readEnvironmentFile(environmentFile);
  const specs = [...(file?.specs ?? []), ...packages.flatMap(splitPackages)];
  if (!file && specs.length === 0) throw badPackage('');
  const request = requestFor(program.language, { ...file, specs, platform });
  const environment = await stored(node, request, watcher);
  if (program.language !== 'python' || request.platform === thisPlatform())
    return { ...program, environment };
  return {
    ...program,
    environment,
    standIn: await stored(node, { ...request, platform: thisPlatform() }, watcher),
  };
}
