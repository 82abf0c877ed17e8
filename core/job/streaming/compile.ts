import { isUtf8 } from 'node:buffer';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { basename, delimiter, dirname, join, posix, relative, resolve, sep } from 'node:path';
import { UserError } from '../../errors.ts';
import { REDUCERS_MAX, type Program } from '../types.ts';
import { interpreterOf, parseCommand, possiblePaths, type ShippedFile } from './commands.ts';
import { parseKeyParts } from './key-fields.ts';
import type { Command, Fields, StreamingJob } from './types.ts';

/** They travel inside the job's program, to every PC. */
const FILES_BYTES_MAX = 32 * 2 ** 20;

export interface StreamingRequest {
  mapper?: string;
  combiner?: string;
  reducer?: string;
  /** Files or folders, each with an optional `#NAME` to have on the PCs. */
  files: string[];
  environment: Record<string, string>;
  /** Hadoop's `-D` properties. */
  properties: Record<string, string>;
  partitioner?: string;
}

/** Hadoop still takes these older names. */
const RENAMED: Record<string, string> = {
  'map.output.key.field.separator': 'mapreduce.map.output.key.field.separator',
  'mapred.job.name': 'mapreduce.job.name',
  'mapred.map.tasks': 'mapreduce.job.maps',
  'mapred.output.key.comparator.class': 'mapreduce.job.output.key.comparator.class',
  'mapred.reduce.tasks': 'mapreduce.job.reduces',
  'mapred.text.key.comparator.options': 'mapreduce.partition.keycomparator.options',
  'mapred.text.key.partitioner.options': 'mapreduce.partition.keypartitioner.options',
  'stream.num.reduce.output.fields': 'stream.num.reduce.output.key.fields',
};

export function compileStreaming(request: StreamingRequest): Program {
  const properties = new Properties(request.properties);
  const files = shippedFiles(request);
  const command = (typed: string | undefined): Command | undefined => {
    if (typed === undefined || /\.Identity(Mapper|Reducer)$/.test(typed)) return undefined;
    if (!typed.trim())
      throw new UserError('streaming-option', 'A mapper, combiner or reducer cannot be empty.');
    if (typed.startsWith('org.apache.hadoop.')) throw noJava(typed);
    return parseCommand(typed, files);
  };
  const { reducer } = request;
  const job: StreamingJob = {
    mapper: command(request.mapper),
    combiner: command(request.combiner),
    reducer: reducer === 'aggregate' ? reducer : command(reducer === 'NONE' ? undefined : reducer),
    // Hadoop's defaults, on which scripts rely: one reducer sees everything, and one mapper a whole small file.
    reducers: reducer === 'NONE' ? 0 : properties.whole('mapreduce.job.reduces', 0, REDUCERS_MAX),
    splits: properties.whole('mapreduce.job.maps', 1, 100_000),
    files: files.map(({ name, bytes }) => ({ name, base64: bytes.toString('base64') })),
    environment: { ...properties.asEnvironment(), ...request.environment },
    mapOutput: properties.fields('map'),
    reduceOutput: properties.fields('reduce'),
    reduceInputSeparator: properties.separator('stream.reduce.input.field.separator'),
    keySeparator: properties.separator('mapreduce.map.output.key.field.separator'),
    ...keyFields(properties, request.partitioner),
    ignoresExitCode: properties.get('stream.non.zero.exit.is.failure') === 'false',
  };
  const scripts = files.filter((file) => interpreterOf(file) && isUtf8(file.bytes));
  return {
    name: (properties.get('mapreduce.job.name') ?? scripts[0]?.name ?? 'streaming').slice(0, 255),
    language: 'streaming',
    code: JSON.stringify(job),
    sources: scripts.map(({ name, bytes }) => ({ name, text: bytes.toString() })),
  };
}

/** As in Hadoop, key field options count only along with the class that reads them. */
function keyFields(
  properties: Properties,
  partitioner?: string,
): Pick<StreamingJob, 'partitionBy' | 'sortBy'> {
  const comparator = properties.get('mapreduce.job.output.key.comparator.class');
  if (partitioner && !/(KeyFieldBased|Hash)Partitioner$/.test(partitioner)) throw noJava(partitioner);
  if (comparator && !comparator.endsWith('KeyFieldBasedComparator')) throw noJava(comparator);
  const leading = properties.get('num.key.fields.for.partition');
  const partitionBy = leading
    ? `-k1,${leading}`
    : properties.get('mapreduce.partition.keypartitioner.options');
  return {
    partitionBy: parseKeyParts((partitioner?.includes('KeyFieldBased') && partitionBy) || ''),
    sortBy: parseKeyParts((comparator && properties.get('mapreduce.partition.keycomparator.options')) || ''),
  };
}

export function noJava(name: string): UserError {
  return new UserError(
    'streaming-option',
    `LabReduce runs no Java classes, and has nothing in place of ${name}.`,
  );
}

class Properties {
  readonly #given: [string, string][];
  readonly #values: Map<string, string>;

  constructor(given: Record<string, string>) {
    this.#given = Object.entries(given);
    this.#values = new Map(this.#given.map(([name, value]) => [RENAMED[name] ?? name, value]));
  }

  get(name: string): string | undefined {
    return this.#values.get(name);
  }

  /** 1 unless given. */
  whole(name: string, least: number, most: number): number {
    const value = Number(this.get(name) ?? 1);
    if (Number.isInteger(value) && value >= least && value <= most) return value;
    throw new UserError('streaming-option', `${name} must be a whole number from ${least} to ${most}.`);
  }

  separator(name: string): string {
    return this.get(name)?.replaceAll('\\t', '\t') || '\t';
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

/** What was asked for, and any script of the submitter's that a command names. */
function shippedFiles({ files: asked, mapper, combiner, reducer }: StreamingRequest): ShippedFile[] {
  const files = new Map<string, ShippedFile>();
  let room = FILES_BYTES_MAX;
  const add = (path: string, name: string): void => {
    const other = files.get(name);
    if (other && resolve(other.path) !== resolve(path)) {
      throw new UserError(
        'streaming-file',
        `${other.path} and ${path} would both be called ${name}. Write ${path}#NAME to rename one.`,
      );
    }
    if (!other && (room -= statSync(path).size) < 0) {
      throw new UserError(
        'streaming-file',
        `A job's files may hold ${FILES_BYTES_MAX / 2 ** 20} MB in all, and ${path} passes that.`,
      );
    }
    files.set(name, asUnixScript({ name, path, bytes: readFileSync(path) }));
  };
  for (const entry of asked) {
    const [, path = entry, name = basename(resolve(path))] = kindOf(entry)
      ? []
      : (/^(.+)#([^#/\\]+)$/.exec(entry) ?? []);
    if (!kindOf(path)) throw new UserError('streaming-file', `There is no file or folder at ${path}.`);
    if (kindOf(path) === 'file') add(path, name);
    else for (const file of filesUnder(path)) add(file, posix.join(name, ...relative(path, file).split(sep)));
  }
  const installed = (process.env.PATH ?? '').split(delimiter);
  for (const path of [mapper, combiner, reducer].flatMap((typed) => (typed ? possiblePaths(typed) : []))) {
    if (files.has(posix.normalize(path)) || kindOf(path) !== 'file' || statSync(path).size > room) continue;
    const isScript = interpreterOf({ name: path, bytes: readFileSync(path) });
    if (isScript && (dirname(path) === '.' || !installed.includes(dirname(path)))) add(path, basename(path));
  }
  return [...files.values()];
}

function kindOf(path: string): 'file' | 'folder' | undefined {
  try {
    const status = statSync(path);
    return status.isDirectory() ? 'folder' : status.isFile() ? 'file' : undefined;
  } catch {
    // Any word of a command is tried, and many could not even be a path.
    return undefined;
  }
}

function filesUnder(folder: string): string[] {
  const paths = readdirSync(folder, { recursive: true, encoding: 'utf8' }).map((name) => join(folder, name));
  return paths.filter((path) => kindOf(path) === 'file').sort();
}

/** Windows editors add a byte order mark and carriage returns, with which a `#!` line or a shell script fails. */
function asUnixScript(file: ShippedFile): ShippedFile {
  if (!interpreterOf(file) || !isUtf8(file.bytes)) return file;
  return { ...file, bytes: Buffer.from(new TextDecoder().decode(file.bytes).replaceAll('\r\n', '\n')) };
}
