// Hadoop's `-D` properties. One that changes a result there is honoured here, or refused by name.
import { UserError } from '../../errors.ts';
import type { Fields } from './types.ts';

/** Hadoop still takes these older names. */
const RENAMED = new Map(
  Object.entries({
    'key.value.separator.in.input.line': 'mapreduce.input.keyvaluelinerecordreader.key.value.separator',
    'map.output.key.field.separator': 'mapreduce.map.output.key.field.separator',
    'mapred.cache.archives': 'mapreduce.job.cache.archives',
    'mapred.cache.files': 'mapreduce.job.cache.files',
    'mapred.input.pathFilter.class': 'mapreduce.input.pathFilter.class',
    'mapred.job.name': 'mapreduce.job.name',
    'mapred.linerecordreader.maxlength': 'mapreduce.input.linerecordreader.line.maxlength',
    'mapred.map.child.env': 'mapreduce.map.env',
    'mapred.map.tasks': 'mapreduce.job.maps',
    'mapred.min.split.size': 'mapreduce.input.fileinputformat.split.minsize',
    'mapred.output.compress': 'mapreduce.output.fileoutputformat.compress',
    'mapred.output.compression.codec': 'mapreduce.output.fileoutputformat.compress.codec',
    'mapred.output.key.comparator.class': 'mapreduce.job.output.key.comparator.class',
    'mapred.output.value.groupfn.class': 'mapreduce.job.output.group.comparator.class',
    'mapred.reduce.child.env': 'mapreduce.reduce.env',
    'mapred.reduce.tasks': 'mapreduce.job.reduces',
    'mapred.text.key.comparator.options': 'mapreduce.partition.keycomparator.options',
    'mapred.text.key.partitioner.options': 'mapreduce.partition.keypartitioner.options',
    'mapred.textoutputformat.separator': 'mapreduce.output.textoutputformat.separator',
    'stream.num.reduce.output.fields': 'stream.num.reduce.output.key.fields',
  }),
);

/** Properties that are refused, unless `unless` accepts the value. */
const REFUSED: { names: RegExp; unless?: (value: string) => boolean; advice: string }[] = [
  {
    names: /^stream\.(map|reduce)\.(input|output)$/,
    unless: (value) => value.toLowerCase() === 'text',
    advice: 'Programs read and write lines of text.',
  },
  {
    names: /^(mapred\.(mapper|combiner|reducer)\.class|stream\.(map|combine|reduce)\.streamprocessor)$/,
    advice: 'Use -mapper, -combiner and -reducer.',
  },
  {
    names:
      /^(mapreduce\.job\.(output|combiner)\.group\.comparator\.class|stream\.io\.identifier\.resolver\.class)$/,
    advice: 'LabReduce runs no Java classes.',
  },
  { names: /^mapreduce\.input\.pathFilter\.class$/, advice: 'Choose the files with a glob.' },
  {
    names: /^stream\.recordreader\./,
    advice: 'To end records at other text, set textinputformat.record.delimiter.',
  },
  {
    names: /^mapreduce\.input\.linerecordreader\.line\.maxlength$/,
    advice: 'Have the mapper pass over long lines.',
  },
  {
    // Smaller values only tune the number of tasks. This large, it is meant to keep each file whole.
    names: /^mapreduce\.input\.fileinputformat\.split\.minsize$/,
    unless: (value) => Number(value) <= 2 ** 30,
    advice: 'A file that is larger than a chunk always goes to several mappers.',
  },
  {
    names: /^(mapreduce\.job\.cache\.(files|archives)|tmpfiles|tmparchives)$/,
    advice: 'Send files with --file.',
  },
  { names: /^(mapreduce\.(map|reduce)\.env(\..+)?|mapred\.child\.env)$/, advice: 'Use -cmdenv NAME=VALUE.' },
  {
    names: /^stream\.stderr\.reporter\.prefix$/,
    unless: (value) => value === 'reporter:',
    advice: 'Start such lines with "reporter:".',
  },
];

export function unsupported(what: string, advice: string): UserError {
  return new UserError('streaming-option', `LabReduce does not support ${what}. ${advice}`, { name: what });
}

export class Properties {
  readonly #given: [string, string][];
  readonly #values = new Map<string, string>();

  constructor(given: Record<string, string>) {
    this.#given = Object.entries(given);
    for (const [typed, value] of this.#given) {
      const name = RENAMED.get(typed) ?? typed;
      const refused = REFUSED.find(({ names, unless }) => names.test(name) && !unless?.(value));
      if (refused) throw unsupported(`${typed}=${value}`, refused.advice);
      // Scripts for several versions of Hadoop set both names to one value.
      if ((this.#values.get(name) ?? value) !== value)
        throw new UserError('given-twice', `${name} is given twice, once by its older name. Give it once.`, {
          name,
        });
      this.#values.set(name, value);
    }
  }

  get(name: string): string | undefined {
    return this.#values.get(name);
  }

  /** A whole number, which defaults to 1. */
  whole(name: string, least: number, most: number, unlessGiven = 1): number {
    const value = Number(this.get(name) ?? unlessGiven);
    if (Number.isInteger(value) && value >= least && value <= most) return value;
    throw new UserError('streaming-option', `${name} must be a whole number from ${least} to ${most}.`, {
      name,
    });
  }

  flag(name: string, unlessGiven: boolean): boolean {
    const value = this.get(name)?.trim().toLowerCase() ?? String(unlessGiven);
    if (value === 'true' || value === 'false') return value === 'true';
    throw new UserError('streaming-option', `${name} must be true or false.`, { name });
  }

  /** Expands \t and \n, since tabs and line ends are hard to type. */
  text(name: string): string | undefined {
    return this.get(name)?.replaceAll('\\t', '\t').replaceAll('\\n', '\n');
  }

  separator(name: string): string {
    return this.text(name) || '\t';
  }

  fields(phase: 'map' | 'reduce'): Fields {
    return {
      separator: this.separator(`stream.${phase}.output.field.separator`),
      keyFields: this.whole(`stream.num.${phase}.output.key.fields`, 1, 1000),
    };
  }

  asEnvironment(): Record<string, string> {
    return Object.fromEntries(
      [...this.#given, ...this.#values].map(([name, value]) => [name.replaceAll(/\W/g, '_'), value]),
    );
  }
}
