// Asks the OS whose process is at the other end of a connection to the local API. Only Linux tells an ordinary account.
import { execFile } from 'node:child_process';
import { readFile } from 'node:fs/promises';
import type { Socket } from 'node:net';
import { promisify } from 'node:util';
import { remember } from '../../remember.ts';
import type { Person } from '../../storage/catalog/entries.ts';

const LOOPBACK = '0100007F';
/** A socket that its process has closed is listed as root's. */
const ESTABLISHED = '01';
const LOOKUP_MS_MAX = 5000;

const endpoint = (port: number): string => `${LOOPBACK}:${port.toString(16).toUpperCase().padStart(4, '0')}`;

/** `table` is the text of /proc/net/tcp. */
export function uidOfCaller(table: string, callerPort: number, nodePort: number): number | undefined {
  for (const line of table.split('\n')) {
    const [, from, to, state, , , , uid, , inode] = line.trim().split(/\s+/);
    if (from === endpoint(callerPort) && to === endpoint(nodePort) && state === ESTABLISHED && inode !== '0')
      return Number(uid);
  }
  return undefined;
}

async function isCalled(name: string, { remotePort = 0, localPort = 0 }: Socket): Promise<boolean> {
  const uid = uidOfCaller(await readFile('/proc/net/tcp', 'latin1'), remotePort, localPort);
  if (uid === undefined) return false;
  // These can read the admin token, so their word is as good as an admin's.
  if (uid === 0 || uid === process.getuid!()) return true;
  // Unlike /etc/passwd, `id` knows the accounts of a directory service.
  const { stdout } = await promisify(execFile)('id', ['-nu', String(uid)], { timeout: LOOKUP_MS_MAX });
  return stdout.trim() === name;
}

export class NameChecks {
  /** By the person's id. */
  readonly #checked = new Map<string, string>();

  /** Marks the person if the name that they gave is their OS account's. */
  async vouchFor(person: Person, socket: Socket): Promise<Person> {
    if (process.platform !== 'linux') return person;
    const { id, name } = person;
    if (this.#checked.get(id) !== name && !(await isCalled(name, socket).catch(() => false))) return person;
    remember(this.#checked, id, name);
    return { ...person, isNameChecked: true };
  }
}
