// The options that `run`, `sql`, `each` and `retry` share.
import { existsSync } from 'node:fs';
import { Option, type Command } from 'commander';
import type { PackageOptions } from '../../client/environment.ts';
import type { JobRequest, NamedSource } from '../../client/submit.ts';
import { collect, wholeNumber } from '../shared.ts';
import { duration, size } from './values.ts';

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

export const shareOption = (): Option =>
  new Option('--share <who>', 'let a person, a group or everyone read it; repeatable')
    .argParser(collect)
    .conflicts('local');

export const replaceOption = (): Option =>
  new Option('--replace', 'take the place of the dataset that --as names, and keep its shares');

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

export interface LimitFlags {
  skipBadRecords?: boolean;
  backupTasks: boolean;
  memory?: number;
  stall?: number;
  maxOutput?: number;
  maxPcs?: number;
}

export const addLimitOptions = (command: Command): Command =>
  command
    .option('--memory <size>', 'for each task (default: 1GB)', size('64MB', '1TB'))
    .option('--stall <time>', 'the longest that one record may take (default: 10m)', duration)
    .option('--max-output <size>', 'the most that one task may write (default: 32GB)', size('1KB', '1000TB'));

export const limitsFrom = (flags: LimitFlags): JobRequest['options'] => ({
  skipBadRecords: flags.skipBadRecords,
  backupTasks: flags.backupTasks,
  maxPcs: flags.maxPcs,
  memoryBytes: flags.memory,
  stallMs: flags.stall,
  outputBytesMax: flags.maxOutput,
});
