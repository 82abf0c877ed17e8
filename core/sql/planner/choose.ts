// Chooses how each query is divided, by the data alone, so that a result is the same in any room.
// Costs are sizes (estimates.ts), added up over all tasks.
import { bytesOf, columnNamed } from './columns.ts';
import type { Estimates } from './estimates.ts';
import { isExactType, togetherBy, type KeyTypes } from './keys.ts';
import { cutAtPartials, cutAtRows, isPlain, type Halves } from './layers.ts';
import {
  exprsOf,
  inputsOf,
  isCorrelated,
  memoised,
  sourcesOf,
  subqueriesIn,
  subqueryOf,
  type Derived,
  type Query,
  type Select,
  type Source,
  type Stored,
} from './query.ts';
import { noteNeeds, type Needs } from './simplify.ts';
import { Spreader, type Prices, type Share, type Spread } from './spread.ts';
import { PARTITIONS_MAX } from '../limits.ts';

/** A stage that is divided at all has this many tasks, and work that is not divided counts this many times. */
const TASKS_MIN = 4;
/** What one task should have to do. With less, starting it would take too much of its time. */
const TASK_SIZE = 250e6;
/** A table of this many chunks gets a task for each, which can run where that chunk is. */
const OWN_TASK_CHUNKS = 48;
const TASK_COST = 8e6;
const STAGE_COST = 30e6;
/** For each unit of size: to write, send and read it, and to join or group it. */
const SENDING_COST = 8;
const JOINING_COST = 2;
/** Passing over other tasks' rows is cheaper than reading them. */
const SKIPPING_COST = 0.4;
/** Every task may read a table of this size whole. Its PC then fetches all its columns, used or not. */
const FETCHED_BYTES_MAX = 128 * 2 ** 20;
/** Fewer different keys than this for each task would leave some tasks with much more to do than others. */
const KEYS_PER_TASK_MIN = 4;

export type Choice = { cost: number } & (
  | { as: 'one' }
  | { as: 'spread'; spread: Spread; tasks: number }
  /** The query is worked out as this one. */
  | { as: 'other'; query: Select }
  /** An order or a union of inputs that are divided. */
  | { as: 'inputs' }
);

const cheapest = (choices: (Choice | undefined)[]): Choice =>
  choices.reduce((a, b) => (b && b.cost < a!.cost ? b : a))!;

export class Chooser {
  readonly #types: KeyTypes;
  readonly #estimates: Estimates;
  readonly #needs: Needs;
  /** The user's number of tasks for each stage. With it, whatever can be divided is. */
  readonly #tasks: number | undefined;
  readonly #choices = new Map<Query, Choice>();
  readonly #uppers = new Set<Query>();
  readonly #wholeCosts = memoised((_query: Query) => new Map<number, number>());

  constructor(types: KeyTypes, estimates: Estimates, needs: Needs, tasks: number | undefined) {
    this.#types = types;
    this.#estimates = estimates;
    this.#needs = needs;
    this.#tasks = tasks && Math.min(PARTITIONS_MAX, tasks);
  }

  choose(query: Query): Choice {
    const choice = this.#choices.get(query) ?? this.#decide(query);
    this.#choices.set(query, choice);
    return choice;
  }

  /** `sources` are what the tasks read. A few chunks are soon in every PC's cache, and need no task each. */
  tasksFor(size: number, sources: Source[] = []): number {
    const chunks = Math.max(
      0,
      ...sources.map((source) => (source.kind === 'stored' ? source.table.chunks.length : 0)),
    );
    const wanted = Math.max(size / TASK_SIZE, chunks ** 2 / OWN_TASK_CHUNKS);
    const even = TASKS_MIN * Math.max(1, Math.round(wanted / TASKS_MIN));
    return this.#tasks ?? Math.min(PARTITIONS_MAX, chunks >= OWN_TASK_CHUNKS ? chunks : even);
  }

  /** Whether work of this size is worth further stages. */
  isLarge(size: number, stages: number): boolean {
    return this.#tasks ? this.#tasks > 1 : size > stages * STAGE_COST;
  }

  /** Whether a source that all tasks need whole is best worked out once, by an earlier stage. */
  isBroadcast(source: Source, tasks: number): boolean {
    return this.#broadcastCost(source, tasks) < this.#repeatedCost(source, tasks);
  }

  #decide(query: Query): Choice {
    const grouped = query.kind === 'select' && query.grouping ? this.#estimates.outputSize(query) : 0;
    const one: Choice = { as: 'one', cost: this.#wholeCost(query, 1) + TASKS_MIN * JOINING_COST * grouped };
    const divided =
      query.kind === 'select' ? [this.#spread(query, true), this.#cut(query)] : [this.#byInputs(query)];
    const offered = divided.filter((choice) => choice !== undefined);
    if (this.#tasks === 1 || offered.length === 0) return one;
    return cheapest(this.#tasks || query.kind === 'ordered' ? offered : [one, ...offered]);
  }

  #byInputs(query: Exclude<Query, Select>): Choice | undefined {
    if (query.kind === 'set' && query.type !== 'UNION') return undefined;
    const inputs = inputsOf(query).map((input) => this.choose(input));
    if (inputs.every(({ as }) => as === 'one')) return undefined;
    const cost = inputs.reduce((total, input) => total + input.cost, STAGE_COST);
    return { as: 'inputs', cost: cost + SENDING_COST * this.#estimates.outputSize(query) };
  }

  /** Unless it is to be `complete`, each task groups its own rows, though others have rows of the same groups. */
  #spread(select: Select, complete: boolean): Choice | undefined {
    const read = this.#readBy(select);
    const most = this.tasksFor(Math.max(0, ...read.map((source) => this.#estimates.readSize(source))), read);
    const counts = this.#tasks
      ? [most]
      : [...new Set([most, Math.max(TASKS_MIN, TASKS_MIN * Math.floor(most / TASKS_MIN ** 2))])];
    const choices = counts.flatMap((tasks) =>
      [false, true].flatMap((byRange): Choice[] => {
        const spreader = new Spreader(
          this.#types,
          this.#prices(tasks),
          byRange,
          !complete && select.grouping !== undefined,
        );
        const spread = spreader.best(select, complete ? togetherBy(select) : undefined);
        if (!spread) return [];
        // Fewer tasks repeat less of what is whole, but leave PCs idle.
        const cost =
          (this.#wholeCost(select, tasks) - spread.saving) * Math.sqrt(most / tasks) + tasks * TASK_COST;
        return [{ as: 'spread', spread, tasks, cost }];
      }),
    );
    return choices.length > 0 ? cheapest(choices) : undefined;
  }

  #cut(select: Select): Choice | undefined {
    const together = togetherBy(select);
    if (!together || this.#uppers.has(select)) return undefined;
    const isNumber = (type = ''): boolean => isExactType(type) || type === 'DOUBLE' || type === 'FLOAT';
    const halves: Halves =
      (select.grouping && cutAtPartials(select, (expr) => isNumber(this.#types.of(expr)))) ??
      cutAtRows(select, select.grouping?.keys ?? together);
    const { lower, upper, exact } = halves;
    noteNeeds(exprsOf(upper), this.#needs);
    if (!exact) {
      const partial = this.#spread(lower.query, false);
      if (!partial) return undefined;
      this.#choices.set(lower.query, partial);
      lower.apart = true;
      this.#uppers.add(upper);
    }
    return { as: 'other', query: upper, cost: this.choose(upper).cost };
  }

  #prices(tasks: number): Prices {
    const costOf = (source: Source, share: Share): number | undefined => {
      if (share.by === 'slice') return this.#work(source);
      if (share.by === 'shuffle') {
        const values = share.key
          ? this.#estimates.values([share.key], { items: [source], conditions: [] })
          : Infinity;
        const crowding = Math.max(1, Math.min(TASKS_MIN, (KEYS_PER_TASK_MIN * tasks) / values));
        return this.#stagedCost(source) + crowding * JOINING_COST * this.#estimates.sentSize(source);
      }
      if (share.by !== 'range' || source.kind !== 'stored') return undefined;
      if (!share.sorted)
        return this.#isFetchable(source)
          ? this.#work(source) + SKIPPING_COST * tasks * this.#estimates.readSize(source)
          : undefined;
      const ranges = columnNamed(source.table, share.column)!.ranges!;
      return ranges.at(-1)![1] - ranges[0]![0] >= KEYS_PER_TASK_MIN * tasks ? this.#work(source) : undefined;
    };
    const whole = (source: Source): number => this.#wholeSourceCost(source, tasks);
    return {
      saving(source, share) {
        const cost = costOf(source, share);
        return cost === undefined ? undefined : whole(source) - cost;
      },
      savingInside: (source: Derived) => whole(source) - this.#wholeCost(source.query, tasks),
    };
  }

  #sourcesIn(query: Query): Source[] {
    if (query.kind !== 'select') return inputsOf(query).flatMap((input) => this.#sourcesIn(input));
    const inner = subqueriesIn(exprsOf(query)).flatMap((expr) => this.#sourcesIn(subqueryOf(expr)!));
    return [...sourcesOf(query.from), ...inner];
  }

  /** All that its tasks could read between them. */
  #readBy(query: Query): Source[] {
    return this.#sourcesIn(query).flatMap((source) =>
      source.kind === 'derived' && !source.apart ? this.#readBy(source.query) : [source],
    );
  }

  #work(source: Source): number {
    return this.#estimates.readSize(source) + JOINING_COST * this.#estimates.sentSize(source);
  }

  /** With every source whole in each task. */
  #wholeCost(query: Query, tasks: number): number {
    const known = this.#wholeCosts(query);
    if (!known.has(tasks))
      known.set(
        tasks,
        this.#sourcesIn(query).reduce((cost, source) => cost + this.#wholeSourceCost(source, tasks), 0),
      );
    return known.get(tasks)!;
  }

  #wholeSourceCost(source: Source, tasks: number): number {
    return Math.min(this.#broadcastCost(source, tasks), this.#repeatedCost(source, tasks));
  }

  #isFetchable(source: Stored): boolean {
    return bytesOf(source.table) <= Math.max(FETCHED_BYTES_MAX, this.#estimates.sentSize(source));
  }

  /** Of each task reading the source, or working it out, for itself. */
  #repeatedCost(source: Source, tasks: number): number {
    if (source.kind !== 'derived')
      return source.kind === 'generated' || this.#isFetchable(source)
        ? Math.max(TASKS_MIN, tasks) * this.#work(source)
        : Infinity;
    // Tasks could disagree on anything that depends on the order of rows, such as a LIMIT or a sum of doubles.
    const mayRepeat =
      !source.apart &&
      (tasks === 1 ? !this.#tasks || this.choose(source.query).as === 'one' : isPlain(source.query));
    return mayRepeat || isCorrelated(source.query) ? this.#wholeCost(source.query, tasks) : Infinity;
  }

  #broadcastCost(source: Source, tasks: number): number {
    if (source.kind === 'generated' || (source.kind === 'derived' && isCorrelated(source.query)))
      return Infinity;
    return (
      this.#stagedCost(source) +
      Math.max(TASKS_MIN, tasks) * (1 + JOINING_COST) * this.#estimates.sentSize(source)
    );
  }

  /** Of the earlier stages that give a source's rows, and of sending those once. */
  #stagedCost(source: Source): number {
    const made =
      source.kind === 'derived' ? this.choose(source.query).cost : this.#estimates.readSize(source);
    return made + STAGE_COST + SENDING_COST * this.#estimates.sentSize(source);
  }
}
