// What somebody asks for: checked, so that no package's name can become an option of the solver.
import { hash } from 'node:crypto';
import { UserError } from '../../errors.ts';
import type { Program } from '../types.ts';
import { PLATFORMS, thisPlatform } from './platform.ts';
import { PACKAGES_MAX } from '../limits.ts';

export interface EnvironmentRequest {
  platform: string;
  /** conda's match specifications, such as `numpy` or `pandas=3`. */
  specs: string[];
  /** An environment file's. They go before the person's own. */
  channels: string[];
  pip?: {
    lines: string[];
    /** What relative paths start from. */
    folder: string;
    /** Changes with the local files that the lines name. */
    stamp: string;
  };
}

const SPEC = /^(?:\w[\w./-]*::)?(\w[\w.-]*)(?:[ =<>!~][\w .*+,|=<>!~]*)?$/;
const SPEC_LENGTH_MAX = 255;
/** A solver takes these for files to read. */
const FILE_ENDING = /\.(conda|tar\.bz2|ya?ml|txt|lock|json)$/i;

/** A channel's address may hold a password or a token. */
export const withoutCredentials = (text: string): string =>
  text.replaceAll(/(?<=:\/\/)[^\s/]*@/g, '').replaceAll(/\/t\/[^\s/]+/g, '');

export function badPackage(text: string): UserError {
  const name = withoutCredentials(text).slice(0, SPEC_LENGTH_MAX);
  const message = `"${name}" is not a package. Give a name, with a version if you like: numpy, pandas=3 or "scipy>=1.14".`;
  return new UserError('bad-package', message, { name });
}

function nameOf(spec: string): string {
  const name = spec.length <= SPEC_LENGTH_MAX && !FILE_ENDING.test(spec) && SPEC.exec(spec)?.[1];
  if (!name) throw badPackage(spec);
  return name.toLowerCase();
}

/** Splits `numpy,pandas>=2,<4` into two packages. A space also parts two, unless a version follows it. */
export const splitPackages = (list: string): string[] =>
  list
    .trim()
    .split(/\s*[,，]\s*(?![\s<>=!~])|(?<![\s<>=!~,])\s+(?=[^\s\d<>=!~,*])/)
    .filter(Boolean);

export function knownPlatform(name: string): (typeof PLATFORMS)[number] {
  const platform = PLATFORMS.find((known) => known === name);
  if (platform) return platform;
  throw new UserError(
    'bad-platform',
    `There is no platform called "${name}". Choose one of: ${PLATFORMS.join(', ')}`,
  );
}

export function requestFor(
  language: Program['language'],
  { specs, channels = [], pip, platform = thisPlatform() }: Partial<EnvironmentRequest> & { specs: string[] },
): EnvironmentRequest {
  if (language === 'javascript') {
    const message =
      'Packages are for Python jobs, Streaming jobs and commands. A JavaScript job imports what it needs.';
    throw new UserError('packages-not-used', message);
  }
  knownPlatform(platform);
  if (specs.length > PACKAGES_MAX) throw badPackage(`${specs[0]}, …`);
  const names = specs.map(nameOf);
  const implied = pip ? ['python', 'pip'] : language === 'python' ? ['python'] : [];
  const all = [...new Set([...specs, ...implied.filter((name) => !names.includes(name))])];
  if (all.length === 0) throw badPackage('');
  return { platform, specs: all.sort(), channels, pip };
}

export function keyOf({ platform, specs, channels, pip }: EnvironmentRequest): string {
  const [addresses, lines] = [channels, pip?.lines].map((list) => list?.map(withoutCredentials));
  return hash('sha256', JSON.stringify([platform, specs, addresses, lines, pip?.stamp]));
}
