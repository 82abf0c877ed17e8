// Rewrites Hadoop's one-dash flags, which a parser would read as bundles of letters.
import { existsSync } from 'node:fs';
import { UserError } from '../../../core/errors.ts';
import { unsupported } from '../../../core/job/streaming/properties.ts';

const SAME_NAME = 'mapper combiner reducer file files cmdenv partitioner inputformat outputformat io help';

/** What stands in for each flag. `-input` needs nothing, since inputs are plain arguments. */
const RESPELLED = new Map<string, string[]>([
  ...SAME_NAME.split(' ').map((name): [string, string[]] => [`-${name}`, [`--${name}`]]),
  ['-jobconf', ['--define']],
  ['-cacheFile', ['--file']],
  ['-numReduceTasks', ['--reducers']],
  ['-output', ['--parts']],
  ['-lazyOutput', ['--lazy-output']],
  ['-info', ['--help']],
  ['-input', []],
  ['-verbose', []],
  ['-debug', []],
]);

const REFUSED: [flags: string[], advice: string][] = [
  [['-archives', '--archives', '-cacheArchive'], 'Unpack the archive, and send it with --file FOLDER#NAME.'],
  [['-libjars'], 'It runs no Java classes.'],
  [
    ['-inputreader'],
    'To end records at other text than a line end, set -D textinputformat.record.delimiter=TEXT.',
  ],
  [['-conf', '-additionalconfspec'], 'Give each property with -D NAME=VALUE.'],
  [['-fs', '-dfs', '-jt'], "Leave it out: paths are this PC's, and the job runs on this PC's cluster."],
  [['-mapdebug', '-reducedebug'], "Leave it out: a failed program's last words are shown."],
  [['-background'], 'Use --detach in place of it and -output, and later: labreduce wait ID --parts FOLDER'],
];

const adviceFor = (word: string): string | undefined => REFUSED.find(([flags]) => flags.includes(word))?.[1];

/** Hadoop divides an `-input` at the commas that are outside a glob's braces. */
const inputPaths = (word: string): string[] => (existsSync(word) ? [word] : word.split(/,(?![^{]*\})/));

export function respellHadoopFlags(argv: string[]): string[] {
  const dashes = argv.indexOf('--');
  if (dashes >= 0) return [...respellHadoopFlags(argv.slice(0, dashes)), ...argv.slice(dashes)];
  if (!argv.some((word) => /^--?(mapper|reducer)(=|$)/.test(word))) {
    const flag = argv.includes('run') && argv.find((word) => RESPELLED.has(word) || adviceFor(word));
    if (flag) throw needsPrograms(flag);
    return argv;
  }
  return argv.flatMap((word, index) => {
    if (argv[index - 1] === '-input') return inputPaths(word);
    const advice = adviceFor(word);
    if (advice) throw unsupported(word, advice);
    return RESPELLED.get(word) ?? [word];
  });
}

export function needsPrograms(flag: string): UserError {
  return new UserError(
    'streaming-option',
    `${flag} belongs to a Hadoop Streaming job, which needs a -mapper or a -reducer. To sort lines as they are, add ` +
      '-mapper cat. Any other job is run as: labreduce run JOB INPUT',
  );
}
