import { pipeline } from 'node:stream/promises';
import { InvalidArgumentError, type Command } from 'commander';
import type { Connection } from '../../core/api/client/connection.ts';
import { requireNode } from '../find-node.ts';
import { findHome } from '../settings/home.ts';

/** An unnamed result above this size is deleted from the cluster once it is synced to a file. */
export const KEPT_RESULT_BYTES_MAX = 64 * 2 ** 20;

export const homeOf = (command: Command): string =>
  findHome(command.optsWithGlobals<{ home?: string }>().home);

export const connectToNode = (command: Command): Promise<Connection> => requireNode(homeOf(command));

/** Replaces control characters: names and logs come from other people, and could hold terminal escapes. */
export const printable = (text: string): string =>
  text.replaceAll(/\r\n/g, '\n').replaceAll(/[^\P{Cc}\n\t]/gu, '\uFFFD');

/** Messages go to standard error, so that standard output holds results alone. */
export function say(text: string): void {
  process.stderr.write(`${printable(text)}\n`);
}

export function print(bytes: AsyncIterable<Uint8Array>): Promise<void> {
  return pipeline(bytes, process.stdout, { end: false });
}

export function printJson(value: unknown): void {
  console.log(JSON.stringify(value, null, 2));
}

export async function printTable(rows: string[][]): Promise<void> {
  // Loaded here, because its Unicode patterns would slow the start of every command.
  const { default: widthOf } = await import('string-width');
  const cells = rows.map((row) => row.map((cell) => printable(cell).replaceAll(/\s/g, ' ')));
  const widths = cells[0]!.map((_, column) =>
    cells.reduce((widest, row) => Math.max(widest, widthOf(row[column]!)), 0),
  );
  const padded = (cell: string, column: number): string => cell + ' '.repeat(widths[column]! - widthOf(cell));
  for (const row of cells) console.log(row.map(padded).join('  ').trimEnd());
}

export const grouped = (count: number): string => String(count).replaceAll(/\B(?=(\d{3})+$)/g, ',');

export const counted = (count: number, one: string, many = `${one}s`): string =>
  `${grouped(count)} ${count === 1 ? one : many}`;

/** The reason of the signal that `stopSignal` returns. */
export class Interrupted extends Error {
  override readonly name = 'Interrupted';
  readonly signal: NodeJS.Signals;

  constructor(signal: NodeJS.Signals) {
    super(signal);
    this.signal = signal;
  }
}

/** Aborts when the command is told to stop, so that it can tidy up. A second Ctrl-C ends it at once. */
export function stopSignal(): AbortSignal {
  const stop = new AbortController();
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) {
    process.on(name, () => {
      if (!stop.signal.aborted) {
        const firstAt = performance.now();
        // One Ctrl-C arrives twice, from the terminal and from the launcher, so ignore an immediate repeat.
        process.on('SIGINT', () => performance.now() - firstAt > 250 && process.exit(130));
      }
      stop.abort(new Interrupted(name));
    });
  }
  process.removeAllListeners('disconnect').on('disconnect', () => stop.abort(new Interrupted('SIGHUP')));
  return stop.signal;
}

export const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value];

export function wholeNumber(least: number, most = 2 ** 31): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`Give a whole number from ${least} to ${grouped(most)}.`);
  };
}
