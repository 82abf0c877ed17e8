// The session that `login` leaves in an OS account, for one node. Every command loads this file, so it imports nothing heavy.
import { hash } from 'node:crypto';
import { existsSync, mkdirSync, realpathSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readIfAllowed } from './address.ts';
import { userHome } from './settings/home.ts';

/** The page by which `ui` hands its address to the browser. The address holds a pass for the session. */
export const openingPagePath = (): string => join(userHome(), 'open.html');

const pathFor = (home: string): string =>
  join(userHome(), `session-${hash('sha256', existsSync(home) ? realpathSync(home) : home).slice(0, 16)}`);

/** A damaged file gives a session that the node refuses, and never the account's own identity. */
export function savedSession(home: string): string | undefined {
  const saved = readIfAllowed(pathFor(home));
  return saved === undefined || /^\w{1,200}$/.test(saved) ? saved : 'damaged';
}

export function saveSession(home: string, session: string): void {
  const path = pathFor(home);
  mkdirSync(userHome(), { recursive: true });
  writeFileSync(`${path}.${process.pid}`, session, { mode: 0o600, flush: true });
  renameSync(`${path}.${process.pid}`, path);
}

export function forgetSession(home: string): void {
  for (const path of [pathFor(home), openingPagePath()]) rmSync(path, { force: true });
}
