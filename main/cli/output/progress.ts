import prettyBytes from 'pretty-bytes';
import prettyMs from 'pretty-ms';
import type { JobProgress, PhaseProgress } from '../../../core/scheduler/types.ts';
import { printable, say } from '../shared.ts';

const BAR_WIDTH = 20;
const REDRAW_MS = 200;
const PLAIN_LINE_MS = 1500;
const PLAIN_LINE_MS_MAX = 30_000;

function bar(fraction: number): string {
  const share = Math.min(1, Math.max(0, fraction));
  const filled = Math.round(share * BAR_WIDTH);
  return `${'█'.repeat(filled)}${'░'.repeat(BAR_WIDTH - filled)} ${Math.floor(share * 100)}%`;
}

const timeLeft = (ms: number | null): string =>
  ms === null || !Number.isFinite(ms)
    ? ''
    : `${prettyMs(Math.max(ms, 1000), { secondsDecimalDigits: 0, unitCount: 2 })} left`;

export function transferLine(verb: string, sent: number, total: number | null, elapsedMs: number): string {
  const rate = `${prettyBytes((sent / Math.max(elapsedMs, 1)) * 1000)}/s`;
  if (!total) return `${verb} ${prettyBytes(sent)}  ${rate}`;
  const left = timeLeft((elapsedMs * (total - sent)) / sent);
  return `${verb} ${bar(sent / total)}  ${prettyBytes(sent)} of ${prettyBytes(total)}  ${rate}  ${left}`;
}

const stagesDone = (stages: PhaseProgress[]): string =>
  `stages ${stages.filter(({ done, total }) => done === total).length}/${stages.length}`;

function jobLine(job: JobProgress): string {
  const phase = (name: string, { done, total }: PhaseProgress): string =>
    total > 0 ? `${name} ${done}/${total}` : '';
  const parts = [
    bar(job.fraction),
    job.stages && stagesDone(job.stages),
    phase(job.stages ? 'tasks' : job.hasRuns ? 'runs' : 'map', job.map),
    phase('reduce', job.reduce),
    timeLeft(job.remainingMs),
    job.waiting?.message,
  ];
  return `Running ${parts.filter(Boolean).join('  ')}`;
}

/** One line that is redrawn on a terminal. In a file or a pipe it is a plain line, ever less often. */
export class ProgressLine implements Disposable {
  #render: (() => string) | undefined;
  #clear = (): void => {};
  #timer: NodeJS.Timeout | undefined;
  #uploadStartedAt: number | undefined;
  #waitingFor: string | undefined;

  constructor() {
    this.#timer = process.stderr.isTTY
      ? setTimeout(() => void this.#startRedrawing(), REDRAW_MS)
      : this.#plainLineIn(PLAIN_LINE_MS);
  }

  readonly onUpload = (sent: number, total: number | null): void => {
    const startedAt = (this.#uploadStartedAt ??= performance.now());
    this.#render = () => transferLine('Storing', sent, total, performance.now() - startedAt);
  };

  readonly onProgress = (job: JobProgress): void => {
    this.#render = () => jobLine(job);
    if (process.stderr.isTTY || job.waiting?.code === this.#waitingFor) return;
    // Plain lines get ever rarer, so restart the interval to show a new reason for waiting promptly.
    this.#waitingFor = job.waiting?.code;
    clearTimeout(this.#timer);
    this.#timer = this.#plainLineIn(PLAIN_LINE_MS);
  };

  show(render: () => string): void {
    this.#render = render;
  }

  say(text: string): void {
    this.#clear();
    say(text);
  }

  #plainLineIn(ms: number): NodeJS.Timeout {
    return setTimeout(() => {
      if (this.#render) say(this.#render());
      this.#timer = this.#plainLineIn(Math.min(ms * 2, PLAIN_LINE_MS_MAX));
    }, ms);
  }

  async #startRedrawing(): Promise<void> {
    const draw = (await import('log-update')).createLogUpdate(process.stderr, { showCursor: true });
    if (!this.#timer) return;
    this.#clear = () => draw.clear();
    this.#timer = setInterval(() => this.#render && draw(printable(this.#render())), REDRAW_MS);
  }

  [Symbol.dispose](): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    this.#clear();
  }
}
