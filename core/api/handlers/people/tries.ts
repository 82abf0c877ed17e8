// Slows wrong passphrases and codes, for each name and in all. Time comes in as an argument.
import { UserError } from '../../../errors.ts';
import { remember } from '../../../remember.ts';

const FREE_TRIES = 3;
const FIRST_PAUSE_MS = 1000;
/** Also the longest that a try waits for its turn, so nobody is kept out for longer once the guessing stops. */
const PAUSE_MS_MAX = 15_000;
const FORGET_AFTER_MS = 15 * 60_000;
/** In all, a whole class may mistype at once. After that, there is one try in each `everyMs`. */
const IN_ALL = { atOnce: 100, everyMs: 500 };

export class Tries {
  readonly #byName = new Map<string, { wrong: number; nextAt: number }>();
  /** When every wrong try so far will have been paid for. */
  #paidAt = -Infinity;

  /** How long this try must wait. It counts as wrong until `wasRight`, so that tries in parallel gain nothing. */
  book(name: string, now: number): number {
    const last = this.#byName.get(name);
    const { wrong, nextAt } = last && now - last.nextAt < FORGET_AFTER_MS ? last : { wrong: 0, nextAt: now };
    const paidAt = Math.max(this.#paidAt, now) + IN_ALL.everyMs;
    const at = Math.max(now, nextAt, paidAt - IN_ALL.atOnce * IN_ALL.everyMs);
    if (at - now > PAUSE_MS_MAX) {
      const seconds = Math.ceil((at - now) / 1000);
      const message = `There have been too many wrong tries. Try again in ${seconds} seconds.`;
      throw new UserError('too-many-tries', message, { seconds });
    }
    const beyondFree = wrong + 1 - FREE_TRIES;
    const pauseMs = beyondFree < 0 ? 0 : Math.min(PAUSE_MS_MAX, FIRST_PAUSE_MS * 2 ** beyondFree);
    remember(this.#byName, name, { wrong: wrong + 1, nextAt: at + pauseMs });
    this.#paidAt = paidAt;
    return at - now;
  }

  wasRight(name: string): void {
    this.#byName.delete(name);
    this.#paidAt -= IN_ALL.everyMs;
  }
}
