// The options that `run`, `each` and `retry` share.
import { existsSync } from 'node:fs';
import { Option, type Command } from 'commander';
import type { PackageOptions } from '../../client/environment.ts';
import type { NamedSource } from '../../client/submit.ts';
import { collect, wholeNumber } from '../shared.ts';

export interface ValueFlags {
  range?: string;
  list?: string;
  grid?: string[];
}

export interface PackageFlags {
  with?: string[];
  env?: string;
  platform?: string;
}

/** `NAME=PATH`, unless a file or a folder is really called that. */
export function namedSource(text: string): NamedSource & { source: string } {
  const [, name, source] = /^([\p{L}_][\p{L}\d_.-]*)=(.+)$/su.exec(text) ?? [];
  return name && source && !existsSync(text.split(/[/\\]/)[0]!)
    ? { name, source }
    : { name: '', source: text };
}

export const addValueOptions = (command: Command): Command =>
  command
    .option('--range <from..to[:step]>', 'take these numbers as the input')
    .option('--list <a,b,c>', 'take these values as the input')
    .option('--grid <name=values>', 'take every combination of these ranges or lists; repeatable', collect);

export const addPackageOptions = (command: Command, heading: string): Command =>
  command
    .optionsGroup(heading)
    .option('--with <a,b=1.2>', 'conda packages, which each PC installs once', collect)
    .option('--env <file>', 'the packages of an environment.yml')
    .option('--platform <name>', "the PCs that it runs on, such as win-64 (default: this PC's)");

export const packagesFrom = (flags: PackageFlags): PackageOptions => ({
  packages: flags.with,
  environmentFile: flags.env,
  platform: flags.platform,
});

export const addPlaceOptions = (command: Command): Command =>
  command
    .addOption(
      new Option('--detach', "print the job's id and leave it running").conflicts([
        'output',
        'parts',
        'report',
      ]),
    )
    .option('--max-pcs <n>', 'on at most this many PCs', wholeNumber(1))
    .option('--no-backup-tasks', 'never start a second attempt at a slow task');
