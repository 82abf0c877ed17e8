// The two ends of a task and the sorted groups between them. Python and Streaming jobs drive these themselves.
import type { InputOptions } from '../job/index.ts';
import type { Rules } from './folding.ts';
import { Groups } from './groups.ts';
import { InputReader } from './input.ts';
import { MapSink, SampleSink } from './map-sink.ts';
import { PartSink } from './part-sink.ts';
import { partsAreInOrder } from './plan.ts';
import type { JobSetup, Sink, TaskHost, TaskOrder } from './types.ts';
import { Watch } from './watch.ts';
import { Vocabulary } from './vocabulary.ts';

export type MapOrder = Exclude<TaskOrder, { kind: 'reduce' }>;
export type ReduceOrder = Extract<TaskOrder, { kind: 'reduce' }>;

const watches = new WeakMap<object, Watch>();

/** All that a task opens with one host reports one progress. */
export function watchOf(host: Pick<TaskHost, 'progress'>): Watch {
  if (!watches.has(host)) watches.set(host, new Watch(host));
  return watches.get(host)!;
}

export function openInput(order: MapOrder, options: InputOptions, vocabulary?: Vocabulary): InputReader {
  return new InputReader(order.chunkPath, order.split, options, {
    sample: order.kind === 'sample',
    vocabulary,
  });
}

export function openGroups(rules: Rules, setup: JobSetup, order: ReduceOrder, host: TaskHost): Groups {
  const room = { folder: order.folder, memoryBytes: setup.options.memoryBytes, watch: watchOf(host) };
  return new Groups(rules, order.runs, room);
}

export function openPart(rules: Rules, setup: JobSetup, order: TaskOrder, host: TaskHost): PartSink {
  const part = {
    folder: order.folder,
    number: order.kind === 'reduce' ? order.partition : order.split.number,
    merges: !partsAreInOrder(rules.partition, setup.reducers),
    outputBytesMax: setup.options.outputBytesMax,
  };
  return new PartSink(part, watchOf(host));
}

export function openSink(
  rules: Rules,
  setup: JobSetup,
  order: TaskOrder,
  host: TaskHost,
  vocabulary = new Vocabulary(),
): Sink {
  if (order.kind === 'sample') return new SampleSink(rules);
  if (order.kind === 'reduce' || setup.reducers === 0) return openPart(rules, setup, order, host);
  return new MapSink(rules, setup, order, watchOf(host), vocabulary);
}
