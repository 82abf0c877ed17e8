import { isUtf8 } from 'node:buffer';
import { UserError } from '../../errors.ts';
import { REDUCERS_MAX, type Program } from '../types.ts';
import { interpreterOf, parseCommand, type ShippedFile } from './commands.ts';
import { parseKeyParts } from './key-fields.ts';
import type { Command, Fields, StreamingJob, TypedCommands } from './types.ts';

export interface StreamingRequest extends TypedCommands {
  files: ShippedFile[];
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
  const files = request.files.map(asUnixScript);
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

/** Windows editors add a byte order mark and carriage returns, with which a `#!` line or a shell script fails. */
function asUnixScript(file: ShippedFile): ShippedFile {
  if (!interpreterOf(file) || !isUtf8(file.bytes)) return file;
  return { ...file, bytes: Buffer.from(new TextDecoder().decode(file.bytes).replaceAll('\r\n', '\n')) };
}
