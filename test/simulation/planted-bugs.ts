import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { registerHooks } from 'node:module';

/**
 * Bugs that the simulator must catch. Each is a change to the source text as it loads, so the product has no switch for it.
 * The test searches from `seed` on. If it gets slow, put in the seeds that `--plant all` prints.
 */
export const PLANTED_BUGS = {
  'acknowledge-before-sync': {
    file: 'core/storage/catalog/catalog-replica.ts',
    right: 'await this.#context.disk.appendEntries(batch)',
    wrong: 'this.#context.disk.appendEntries(batch).catch(() => {})',
    seed: 1,
  },
  'no-epoch-check': {
    file: 'core/cluster/election/following.ts',
    right: 'if (heartbeat.epoch < state.epoch) return',
    wrong: 'if (false) return',
    seed: 842,
  },
  'no-digest-check': {
    file: 'core/scheduler/machine/tasks.ts',
    right: 'task.winner.fingerprint !== fingerprint',
    wrong: 'false',
    seed: 9,
  },
  'success-without-claim': {
    file: 'core/scheduler/master/outcome.ts',
    right: 'writer.claim(conclusion.homes, signal)',
    wrong: '[]',
    seed: 31,
  },
  'lost-map-not-run-again': {
    file: 'core/scheduler/machine/shuffle.ts',
    right: 'attempt.task.needed) return;',
    wrong: 'attempt.task.needed || !attempt.task.served) return;',
    seed: 3,
  },
  'lost-outputs-remade-one-stage-back-only': {
    file: 'core/scheduler/machine/stages.ts',
    right: 'tasks.findLast(isQueued)',
    wrong: 'tasks.findLast((task) => isQueued(task) && !task.winner)',
    seed: 1_000_001,
  },
  'only-the-first-read-fingerprinted': {
    file: 'core/scheduler/machine/stages.ts',
    right: 'phase.reads.flatMap(digestsOf)',
    wrong: 'phase.reads.slice(0, 1).flatMap(digestsOf)',
    seed: 1_000_081,
  },
  'gap-in-messages-ignored': {
    file: 'core/scheduler/reliable-channel.ts',
    right: ' || frame.first > this.#received',
    wrong: '',
    seed: 19,
  },
  'messages-of-any-size': {
    file: 'core/scheduler/reliable-channel.ts',
    right: 'PIECE_BYTES_MAX = 2 ** 17',
    wrong: 'PIECE_BYTES_MAX = 2 ** 27',
    seed: 72,
  },
  'input-deleted-under-its-job': {
    file: 'core/storage/catalog/catalog-index.ts',
    right: 'this.isKept(datasetId) || this.activeReaders(datasetId).length > 0',
    wrong: 'this.isKept(datasetId)',
    seed: 5,
  },
};
export type PlantedBug = keyof typeof PLANTED_BUGS;

const urlOf = (bug: PlantedBug) => new URL(`../../${PLANTED_BUGS[bug].file}`, import.meta.url);

function sourceWith(bug: PlantedBug): string {
  const { file, right, wrong } = PLANTED_BUGS[bug];
  const pieces = readFileSync(urlOf(bug), 'utf8').split(right);
  assert(pieces.length === 2, `${file} has changed: update ${bug} in test/simulation/planted-bugs.ts`);
  return pieces.join(wrong);
}

/** Call it before the product is imported. */
export function plant(bug: PlantedBug) {
  registerHooks({
    load: (url, context, next) =>
      url === urlOf(bug).href ? { ...next(url, context), source: sourceWith(bug) } : next(url, context),
  });
}
