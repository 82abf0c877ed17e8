// Hadoop Streaming: turns its commands, files and -D properties into a program.
// This folder also has Hadoop's key-field partitioner and comparator, and its aggregate reducer.
import { UserError } from '../../errors.ts';
import { readOptionsSchema } from '../../formats/types.ts';
import { REDUCERS_MAX, type Program } from '../types.ts';
import { parseCommand, type ShippedFile } from './commands.ts';
import { parseKeyParts } from './key-fields.ts';
import { Properties, unsupported } from './properties.ts';
import type { Command, Compression, PartFiles, StreamingJob, TypedCommands } from './types.ts';
import { packFiles } from './scripts.ts';

export interface StreamingRequest extends TypedCommands {
  files: ShippedFile[];
  environment: Record<string, string>;
  /** Hadoop's `-D` properties. */
  properties: Record<string, string>;
  partitioner?: string;
  inputformat?: string;
  outputformat?: string;
  io?: string;
  lazyOutput?: boolean;
  /** The input is a range or a list of values, each of which may be slow. */
  sweeps?: boolean;
}

/** Enough for every slot of a large room, and few enough that quick values are not all start-up. */
const SWEEP_SPLITS = 256;

const CODECS = new Map<string, Compression>([
  ['DefaultCodec', 'deflate'],
  ['DeflateCodec', 'deflate'],
  ['GzipCodec', 'gz'],
  ['ZStandardCodec', 'zst'],
]);

export function compileStreaming(request: StreamingRequest): Program {
  const properties = new Properties(request.properties);
  requireText(request, properties);
  const { files, sources } = packFiles(request.files);
  const command = (typed: string | undefined): Command | undefined => {
    if (typed === undefined || /\.Identity(Mapper|Reducer)$/.test(typed)) return undefined;
    if (!typed.trim())
      throw new UserError('streaming-option', 'A mapper, combiner or reducer cannot be empty.', {
        fault: 'empty',
      });
    if (typed.startsWith('org.apache.hadoop.')) throw noJava(typed);
    return parseCommand(typed, request.files);
  };
  const { reducer } = request;
  const outputSeparator = properties.text('mapreduce.output.textoutputformat.separator');
  const job: StreamingJob = {
    mapper: command(request.mapper),
    combiner: command(request.combiner),
    reducer:
      reducer?.toLowerCase() === 'aggregate'
        ? 'aggregate'
        : command(reducer === 'NONE' ? undefined : reducer),
    // Hadoop's defaults, on which scripts rely: one reducer sees everything, and one mapper a whole small file.
    reducers: reducer === 'NONE' ? 0 : properties.whole('mapreduce.job.reduces', 0, REDUCERS_MAX),
    splits: properties.whole('mapreduce.job.maps', 1, 100_000, request.sweeps ? SWEEP_SPLITS : 1),
    files,
    environment: { ...properties.asEnvironment(), ...request.environment },
    mapOutput: properties.fields('map'),
    reduceOutput: properties.fields('reduce'),
    reduceInputSeparator: properties.separator('stream.reduce.input.field.separator'),
    keySeparator: properties.separator('mapreduce.map.output.key.field.separator'),
    ...keyFields(properties, request.partitioner ?? properties.get('mapred.partitioner.class')),
    ignoresExitCode: !properties.flag('stream.non.zero.exit.is.failure', true),
    recordSeparator: recordSeparator(properties),
    outputSeparator: outputSeparator === '\t' ? undefined : outputSeparator,
    partFiles: partFiles(properties, request.lazyOutput),
  };
  return {
    name: (properties.get('mapreduce.job.name') ?? sources[0]?.name ?? 'streaming').slice(0, 255),
    language: 'streaming',
    code: JSON.stringify(job),
    sources,
  };
}

/** Refuses whatever would give a mapper anything but the input's own lines, or write anything but text. */
function requireText(
  { inputformat, outputformat, io = 'text' }: StreamingRequest,
  properties: Properties,
): void {
  const input = inputformat ?? properties.get('mapred.input.format.class') ?? 'TextInputFormat';
  const output = outputformat ?? properties.get('mapred.output.format.class') ?? 'TextOutputFormat';
  if (!/(^|\.)(KeyValue)?TextInputFormat$/.test(input)) throw noJava(input);
  if (!/(^|\.)TextOutputFormat$/.test(output)) throw noJava(output);
  if (io.toLowerCase() !== 'text') throw unsupported(`-io ${io}`, 'Programs read and write lines of text.');
  const advice = 'A mapper gets each line as it is.';
  // This format splits a line at one separator, and the mapper gets it joined with the other.
  const keyed = input.endsWith('KeyValueTextInputFormat');
  const [splits, joins] = [
    'mapreduce.input.keyvaluelinerecordreader.key.value.separator',
    'stream.map.input.field.separator',
  ];
  if (keyed && properties.separator(splits) !== properties.separator(joins))
    throw unsupported(`${splits} unless it equals ${joins}`, advice);
  if (properties.flag('stream.map.input.ignoreKey', !keyed) === keyed)
    throw unsupported(`stream.map.input.ignoreKey=${keyed}`, advice);
}

function recordSeparator(properties: Properties): string | undefined {
  const name = 'textinputformat.record.delimiter';
  const text = properties.text(name);
  if (readOptionsSchema.shape.recordSeparator.safeParse(text).success) return text;
  throw new UserError('streaming-option', `${name} must have 1 to 256 characters.`, { name });
}

function partFiles(properties: Properties, lazy?: boolean): PartFiles | undefined {
  const files: PartFiles = {};
  if (properties.flag('mapreduce.output.fileoutputformat.compress', false)) {
    const codec = properties.get('mapreduce.output.fileoutputformat.compress.codec') ?? 'DefaultCodec';
    files.compression = CODECS.get(codec.replace('org.apache.hadoop.io.compress.', ''));
    if (!files.compression)
      throw unsupported(`the codec ${codec}`, `Use one of ${[...CODECS.keys()].join(', ')}.`);
  }
  if (lazy) files.lazy = true;
  if (!properties.flag('mapreduce.fileoutputcommitter.marksuccessfuljobs', true)) files.unmarked = true;
  return Object.keys(files).length > 0 ? files : undefined;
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

function noJava(name: string): UserError {
  return new UserError(
    'streaming-option',
    `LabReduce runs no Java classes, and has nothing in place of ${name}.`,
    { fault: 'java', name },
  );
}
