// Who is signed in at this node. A session is a random secret, of which the node keeps only the hash.
import { createHmac, hash, randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { writeFile } from 'atomically';
import * as z from 'zod';
import { UserError } from '../../../errors.ts';
import type { Runtime, Stop } from '../../../runtime.ts';
import type { Catalog } from '../../../storage/types.ts';
import type { Caller } from '../../server/call-group.ts';
import { directoryOf, isPeopleKey, type ListedPerson } from './directory.ts';

const IDLE_MS = { window: 20 * 60_000, account: 7 * 24 * 3_600_000 };
const ONE_PERSONS_MAX = 20;
const REVIEW_EVERY_MS = 30_000;
/** These work with a session that has ended, or there would be no way out of one. */
const WAYS_OUT = ['login', 'logout', 'pagePass'];
/** The tray's calls, which are about the PC. Whoever sits at it comes first, also after a session has ended. */
const DESK_CALLS = ['reportDesk', 'pauseHere'];
/** A page asks for much by itself, so only these show that somebody is at it. */
const WINDOW_USES = ['keepSignedIn', 'upload', 'download'];

const sessionSchema = z.object({
  person: z.string(),
  /** The id of the passphrase that opened it. It ends when that is no longer the person's. */
  passphrase: z.string(),
  window: z.boolean(),
  usedAt: z.number(),
});
type Saved = z.infer<typeof sessionSchema>;
const fileSchema = z.object({ version: z.literal(1), sessions: z.record(z.string(), sessionSchema) });

interface Request {
  session: string;
  isUse: boolean;
  end: AbortController;
}

interface Ports {
  catalog: Pick<Catalog, 'settings' | 'onEntry'>;
  runtime: Pick<Runtime, 'wallClock' | 'after' | 'log'>;
}

const ID_LENGTH = 64;
const idOf = (secret: string): string => hash('sha256', secret);
const idleMsOf = ({ window }: Saved): number => IDLE_MS[window ? 'window' : 'account'];

const sessionEnded = (): UserError =>
  new UserError(
    'session-ended',
    'Your session has ended. Sign in again with: labreduce login NAME. To go on as this OS account, run: labreduce logout',
  );

function readSaved(path: string): Map<string, Saved> {
  try {
    return new Map(Object.entries(fileSchema.parse(JSON.parse(readFileSync(path, 'utf8'))).sessions));
  } catch {
    // Without the file, people only have to sign in again.
    return new Map();
  }
}

export class Sessions implements Disposable {
  readonly #path: string;
  readonly #ports: Ports;
  readonly #sessions: Map<string, Saved>;
  readonly #requests = new Set<Request>();
  readonly #stopListening: Stop;
  #stopTimer: Stop = () => {};
  #unsaved = false;
  readonly #passKey = randomBytes(32);

  constructor(path: string, ports: Ports) {
    this.#path = path;
    this.#ports = ports;
    this.#sessions = readSaved(path);
    // The directory must hear of a change before the listener below does.
    directoryOf(ports.catalog);
    this.#stopListening = ports.catalog.onEntry((entry) => {
      if (entry.kind === 'setting' && isPeopleKey(entry.key)) queueMicrotask(() => this.#endStale());
    });
    this.#review();
  }

  /** Resolves with the new session's secret. */
  async open(person: string, passphrase: string, window: boolean): Promise<string> {
    const own = [...this.#sessions].filter(([, saved]) => saved.person === person);
    own.sort(([, a], [, b]) => b.usedAt - a.usedAt);
    for (const [id] of own.slice(ONE_PERSONS_MAX - 1)) this.#end(id);
    const secret = randomBytes(32).toString('hex');
    this.#sessions.set(idOf(secret), { person, passphrase, window, usedAt: this.#ports.runtime.wallClock() });
    await this.#save();
    return secret;
  }

  async close({ sessionId }: Caller): Promise<void> {
    if (sessionId === undefined) return;
    this.#end(sessionId);
    await this.#save();
  }

  /**
   * What a page is given in place of the session's secret. It works only until this node stops, because a `logout`
   * that finds no node can delete the secret, but not what a browser remembers.
   */
  passFor(sessionId: string): string {
    return sessionId + createHmac('sha256', this.#passKey).update(sessionId).digest('hex');
  }

  /** The caller of one request that shows a session. `request` is aborted when the session ends. */
  resume(secret: string, call: string, account: Caller, request: AbortController): Caller {
    const passed = secret.slice(0, ID_LENGTH);
    const sessionId = idOf(secret) === idOf(this.passFor(passed)) ? passed : idOf(secret);
    const saved = this.#sessions.get(sessionId);
    const person = saved && this.#personOf(saved);
    if ([...WAYS_OUT, ...DESK_CALLS].includes(call)) return { ...account, admin: false, sessionId };
    if (!person) throw sessionEnded();
    const isUse = saved.window ? WINDOW_USES.includes(call) : call !== 'events';
    if (isUse) this.#touch(saved);
    const open = { session: sessionId, isUse, end: request };
    if (!request.signal.aborted) this.#requests.add(open);
    request.signal.addEventListener('abort', () => this.#requests.delete(open));
    const { catalog } = this.#ports;
    return {
      person: { id: person.id, name: person.name, pc: account.person.pc },
      // An event stream outlasts a change of groups.
      get groups() {
        return directoryOf(catalog).person(person.id)?.groups ?? [];
      },
      admin: false,
      sessionId,
      signedIn: { window: saved.window, idleMs: idleMsOf(saved) },
      signal: request.signal,
    };
  }

  #personOf(saved: Saved): ListedPerson | undefined {
    const person = directoryOf(this.#ports.catalog).person(saved.person);
    // A clock that is set back must not make a session last for ever.
    const isFresh = Math.abs(this.#ports.runtime.wallClock() - saved.usedAt) < idleMsOf(saved);
    return isFresh && person?.passphrase?.id === saved.passphrase ? person : undefined;
  }

  #touch(saved: Saved): void {
    saved.usedAt = this.#ports.runtime.wallClock();
    this.#unsaved = true;
  }

  #end(id: string): void {
    if (this.#sessions.delete(id)) this.#unsaved = true;
    for (const { session, end } of this.#requests) if (session === id) end.abort(sessionEnded());
  }

  #endStale(): void {
    for (const [id, saved] of this.#sessions) if (!this.#personOf(saved)) this.#end(id);
  }

  #review(): void {
    this.#stopTimer = this.#ports.runtime.after(REVIEW_EVERY_MS, () => this.#review());
    this.#endStale();
    for (const { session, isUse } of this.#requests) if (isUse) this.#touch(this.#sessions.get(session)!);
    if (this.#unsaved) void this.#save();
  }

  /** On a full disk people must still be able to sign in, to delete something. The next review tries again. */
  async #save(): Promise<void> {
    this.#unsaved = false;
    const text = JSON.stringify({ version: 1, sessions: Object.fromEntries(this.#sessions) });
    await writeFile(this.#path, text, { mode: 0o600 }).catch((error: unknown) => {
      this.#unsaved = true;
      this.#ports.runtime.log.warn({ error }, 'The sessions could not be saved');
    });
  }

  [Symbol.dispose](): void {
    this.#stopListening();
    this.#stopTimer();
  }
}
