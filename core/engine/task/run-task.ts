// Runs one map, sample or reduce task: checks the job, feeds it records, and sends its pairs to a sink.
// This folder also owns counters, skipped records and the `task` argument.
import { UserError } from '../../errors.ts';
import type { Task } from '../../job/index.ts';
import { checkJob, lookUp, type MapFunction } from './describe.ts';
import { JobError } from '../errors.ts';
import type { Groups } from '../sort/groups.ts';
import { LAST_KEY } from '../codec/keys.ts';
import { adds, emitsOne, fieldsReadBy } from '../idioms.ts';
import { RecordGuard, runsEveryRecord } from './record-guard.ts';
import {
  openGroups,
  openInput,
  openPart,
  openSink,
  monitorOf,
  type MapSpec,
  type ReduceSpec,
} from './open.ts';
import type { PartSink } from './part-sink.ts';
import { TaskView, type TaskContext } from './task-view.ts';
import type { JobSetup, TaskHost, TaskSpec, TaskResult } from '../types.ts';
import { Vocabulary } from '../combine/vocabulary.ts';
import type { Cursor } from '../../formats/records/records.ts';

/**
 * Runs one task of the job that a file exports. Throws a JobError for what job code threw, a RunLostError,
 * a UserError, or the system's own error.
 */
export function runTask(definition: unknown, setup: JobSetup, spec: TaskSpec, given: TaskHost): TaskResult {
  const host = { ...given };
  const parts = {
    job: checkJob(definition, setup.options.params),
    setup,
    spec,
    host,
    monitor: monitorOf(host),
  };
  return spec.kind === 'reduce' ? runReduce(parts, spec) : runMap(parts, spec);
}

function runMap(parts: TaskContext, spec: MapSpec): TaskResult {
  const { job, setup, host, monitor } = parts;
  const { steps } = job;
  const options = lookUp(job.inputs, spec.split.input);
  const map = lookUp(job.maps, spec.split.input);
  if (!options || !map) {
    const names = Object.keys(job.inputs).join(', ');
    throw new UserError(
      'no-such-input',
      `The job has no input "${spec.split.input}". Its inputs are ${names}.`,
      { name: spec.split.input },
    );
  }
  using vocabulary = new Vocabulary();
  const isPlain = !host.isDebugged && runsEveryRecord(host) && !setup.options.skipBadRecords;
  vocabulary.countsWords = isPlain && emitsOne(map) && adds(steps.combine);
  using input = openInput(spec, options, vocabulary, host.isDebugged ? undefined : fieldsReadBy(map));
  using sink = openSink(steps, setup, spec, host, vocabulary);
  const guard = new RecordGuard(parts, sink, () => input.name());
  using task = new TaskView(parts, guard.count, input);
  monitor.measure = () => input.fraction;
  // A method is called faster than `map.call` is.
  const mapper = 'map' in steps && steps.map === map ? (steps as Mapper) : { map: map.bind(steps) };
  guard.runOutsideRecords(() => steps.setup?.(task));
  while (!guard.ended && input.nextBlock()) {
    monitor.look();
    try {
      mapBlock(input.cursor, guard, mapper, task);
    } catch (error) {
      // The app shows a bad record at the options of the input that holds it.
      if (error instanceof JobError && error.failure.detail && spec.split.input)
        error.failure.detail.input ??= spec.split.input;
      throw error;
    }
  }
  guard.runOutsideRecords(() => steps.teardown?.(guard.emit, task));
  return sink.finish(guard.stats(input.records, input.bytes));
}

type Mapper = { map: MapFunction };

function mapBlock(cursor: Cursor, guard: RecordGuard, mapper: Mapper, task: Task): void {
  const { emit } = guard;
  while (cursor.next()) {
    if (!guard.admit()) {
      if (guard.ended) return;
      continue;
    }
    try {
      guard.succeed(mapper.map(cursor.value(), emit, task));
    } catch (thrown) {
      guard.fail(thrown);
    }
  }
}

function runReduce(parts: TaskContext, spec: ReduceSpec): TaskResult {
  const { setup, host } = parts;
  const { steps } = parts.job;
  using groups = openGroups(steps, setup, spec, host);
  using sink = openPart(steps, setup, spec, host);
  const guard = new RecordGuard(parts, sink, () => groups.name());
  using task = new TaskView(parts, guard.count);
  guard.runOutsideRecords(() => steps.setup?.(task));
  while (reduceSome(groups, sink, guard, steps, task));
  sink.startGroup(Uint8Array.of(LAST_KEY));
  if (steps.reduce) guard.runOutsideRecords(() => steps.teardown?.(guard.emit, task));
  return sink.finish({ ...guard.stats(groups.records, groups.bytes), heavyKeys: groups.heavyKeys() });
}

/** V8 optimises a function that is called again and again better than one long loop. */
const GROUPS_PER_CALL = 256;

/** Returns whether there may be more. */
function reduceSome(
  groups: Groups,
  sink: PartSink,
  guard: RecordGuard,
  steps: TaskContext['job']['steps'],
  task: Task,
): boolean {
  for (let left = GROUPS_PER_CALL; left > 0; left--) {
    if (guard.ended || !groups.next()) return false;
    if (!guard.admit()) continue;
    sink.enterGroup(groups.encodedKey);
    try {
      if (steps.reduce) guard.succeed(steps.reduce(groups.key(), groups.values(), guard.emit, task));
      else while (groups.hasValue) sink.emitGroup(groups.value());
    } catch (thrown) {
      guard.fail(thrown);
    }
  }
  return true;
}
