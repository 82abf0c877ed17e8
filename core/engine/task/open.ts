// Opens a task's input, its sink and a reduce's sorted groups. Python and Streaming jobs drive these themselves.
import type { InputOptions } from '../../job/index.ts';
import type { ShuffleRules } from '../combine/accumulator.ts';
import { Groups } from '../sort/groups.ts';
import { InputReader } from './input.ts';
import { MapSink, SampleSink } from './map-sink.ts';
import { PartSink } from './part-sink.ts';
import { partsAreInOrder } from '../plan.ts';
import type { JobSetup, Sink, TaskHost, TaskSpec } from '../types.ts';
import { TaskMonitor } from '../task-monitor.ts';
import { Vocabulary } from '../combine/vocabulary.ts';

export type MapSpec = Exclude<TaskSpec, { kind: 'reduce' }>;
export type ReduceSpec = Extract<TaskSpec, { kind: 'reduce' }>;

const monitors = new WeakMap<object, TaskMonitor>();

/** The readers and sinks of one task share one monitor, found by the task's host. */
export function monitorOf(host: Pick<TaskHost, 'progress'>): TaskMonitor {
  if (!monitors.has(host)) monitors.set(host, new TaskMonitor(host));
  return monitors.get(host)!;
}

export function openInput(
  spec: MapSpec,
  options: InputOptions,
  vocabulary?: Vocabulary,
  fields?: string[],
): InputReader {
  return new InputReader(spec.chunkPath, spec.split, options, {
    sample: spec.kind === 'sample',
    vocabulary,
    fields,
  });
}

export function openGroups(shuffle: ShuffleRules, setup: JobSetup, spec: ReduceSpec, host: TaskHost): Groups {
  const context = { folder: spec.folder, memoryBytes: setup.options.memoryBytes, monitor: monitorOf(host) };
  return new Groups(shuffle, spec.runs, context);
}

export function openPart(shuffle: ShuffleRules, setup: JobSetup, spec: TaskSpec, host: TaskHost): PartSink {
  const part = {
    folder: spec.folder,
    number: spec.kind === 'reduce' ? spec.partition : spec.split.number,
    merges: !partsAreInOrder(shuffle.partition, setup.reducers),
    outputBytesMax: setup.options.outputBytesMax,
    salt: setup.salt,
  };
  return new PartSink(part, monitorOf(host));
}

export function openSink(
  shuffle: ShuffleRules,
  setup: JobSetup,
  spec: TaskSpec,
  host: TaskHost,
  vocabulary = new Vocabulary(),
): Sink {
  if (spec.kind === 'sample') return new SampleSink(shuffle);
  if (spec.kind === 'reduce' || setup.reducers === 0) return openPart(shuffle, setup, spec, host);
  return new MapSink(shuffle, setup, spec, monitorOf(host), vocabulary);
}
