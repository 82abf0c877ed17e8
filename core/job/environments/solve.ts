// Turns a request into the files that a PC with no network can install it from.
import { createReadStream, existsSync } from 'node:fs';
import { glob, mkdir, readdir, readFile, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { UserError } from '../../errors.ts';
import type { FileStream } from '../../formats/types.ts';
import { pythonIn, thisPlatform } from './platform.ts';
import { keyOf, type EnvironmentRequest } from './request.ts';
import { runTool, Solver, unsolved, type Planned } from './solver.ts';
import type { Package, Solution } from './types.ts';

type Fetched = Package & { path: string };

/** Solvers lay their caches out differently, but all keep an archive beside the folder that it unpacks to. */
async function archivesIn(cache: string): Promise<Map<string, string>> {
  const archives = new Map<string, string>();
  const exclude = (folder: string): boolean => existsSync(join(cache, folder, 'info', 'index.json'));
  for await (const path of glob('**/*.{conda,tar.bz2}', { cwd: cache, exclude }))
    archives.set(basename(path).replace(/\.(conda|tar\.bz2)$/, ''), join(cache, path));
  return archives;
}

function archiveOf({ name, version, build_string }: Planned, archives: Map<string, string>): Fetched {
  const path = archives.get(`${name}-${version}-${build_string}`);
  if (!path) throw unsolved(`${name} ${version} was not downloaded.`);
  return { kind: 'conda', name, version, file: basename(path), path };
}

function installerIn(archive: Fetched, platform: string): Fetched {
  const inside = platform.startsWith('win') ? 'Library/bin/micromamba.exe' : 'bin/micromamba';
  const path = join(archive.path.replace(/\.(conda|tar\.bz2)$/, ''), inside);
  return { ...archive, kind: 'installer', file: basename(path), path };
}

const normalised = (name: string): string => name.toLowerCase().replaceAll(/[-_.]+/g, '-');

/** An entry of pip's installation report. */
interface Resolved {
  metadata: { name: string; version: string };
  requested: boolean;
  /** It was named by its address, and not looked up in an index. */
  is_direct: boolean;
  download_info: { url: string; subdirectory?: string; vcs_info?: { vcs: string; commit_id: string } };
}

function requirementOf({ metadata: { name, version }, is_direct, download_info }: Resolved): string {
  if (!is_direct) return `${name}==${version}`;
  const { url, subdirectory, vcs_info: source } = download_info;
  const address = source ? `${source.vcs}+${url}@${source.commit_id}` : url;
  return `${name} @ ${address}${subdirectory ? `#subdirectory=${subdirectory}` : ''}`;
}

/** Runs the environment's own pip, so that the wheels fit its Python and leave out what conda has brought. */
async function wheelsFor(
  { lines, folder: cwd }: NonNullable<EnvironmentRequest['pip']>,
  prefix: string,
  folder: string,
  signal?: AbortSignal,
): Promise<Fetched[]> {
  const wanted = lines.flatMap((line) => /^(-\S+)\s+(.*)$/.exec(line)?.slice(1) ?? line);
  const pip = (...args: string[]): Promise<string> =>
    runTool(pythonIn(prefix), ['-I', '-m', 'pip', ...args, '--no-input', ...wanted], { cwd, signal });
  const [report, pins, wheels] = [
    join(folder, 'report.json'),
    join(folder, 'pins.txt'),
    join(folder, 'wheels'),
  ];
  await pip('install', '--dry-run', `--report=${report}`);
  const { install } = JSON.parse(await readFile(report, 'utf8')) as { install: Resolved[] };
  const fromIndex = install.filter(({ is_direct }) => !is_direct);
  await writeFile(pins, fromIndex.map((each) => `${requirementOf(each)}\n`).join(''));
  const implied = install.filter(({ requested }) => !requested).map(requirementOf);
  // `pip wheel` does not see what is installed, and would fetch or build the dependencies that conda has brought.
  await pip('wheel', '--no-deps', `--wheel-dir=${wheels}`, `--constraint=${pins}`, ...implied);
  const missing = new Set(install.map(({ metadata }) => normalised(metadata.name)));
  return (await readdir(wheels)).sort().flatMap((file) => {
    const [name = '', version = ''] = file.split('-');
    return missing.has(normalised(name))
      ? [{ kind: 'wheel', name, version, file, path: join(wheels, file) }]
      : [];
  });
}

/** Downloads into `folder`, which must last until `files` have been read. They are in the order of the packages. */
export async function solve(
  request: EnvironmentRequest,
  folder: string,
  signal?: AbortSignal,
): Promise<{ solution: Solution; files: Iterable<FileStream> }> {
  const { platform, specs, pip } = request;
  if (pip && platform !== thisPlatform()) {
    const message = `A pip: section for ${platform} must be submitted from a PC of that platform. Or list those packages for conda.`;
    throw new UserError('pip-platform', message);
  }
  const [cache, prefix] = [join(folder, 'cache'), join(folder, 'prefix')];
  await mkdir(cache);
  const solver = new Solver(request, cache, signal);
  const planned = await solver.plan(prefix, specs);
  const [installer] = await solver.plan(prefix, ['micromamba'], '--no-deps');
  await solver.create(join(folder, 'installer'), ['micromamba'], '--no-deps', '--download-only');
  await solver.create(prefix, specs, ...(pip ? [] : ['--download-only']));
  const archives = await archivesIn(cache);
  const fetched = [
    installerIn(archiveOf(installer!, archives), platform),
    ...planned.map((each) => archiveOf(each, archives)),
    ...(pip ? await wheelsFor(pip, prefix, folder, signal) : []),
  ];
  const packages = fetched.map(({ kind, name, version, file }) => ({ kind, name, version, file }));
  return {
    solution: { key: keyOf(request), platform, requested: specs, packages },
    files: fetched
      .values()
      .map(({ file, path }) => ({ name: file, bytes: createReadStream(path, { highWaterMark: 2 ** 20 }) })),
  };
}
