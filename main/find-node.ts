import { randomBytes } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { userInfo } from 'node:os';
import { dirname, join } from 'node:path';
import { Connection } from '../core/api/client/connection.ts';
import { adminTokenPath, API_VERSION } from '../core/api/contract/credentials.ts';
import { UserError } from '../core/errors.ts';
import { readAddress, readIfAllowed } from './address.ts';
import { savedSession } from './session-file.ts';
import { userHome } from './settings/home.ts';

/** The random secret in an owner-only file, which is made on first use. */
export function secretIn(path: string): string {
  const saved = readIfAllowed(path);
  if (saved) return saved;
  const secret = randomBytes(24).toString('hex');
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, secret, { mode: 0o600 });
  return secret;
}

export function userName(): string {
  try {
    return userInfo().username;
  } catch {
    // A container may run under an id that has no account.
    return 'someone';
  }
}

/** Acts as whoever is signed in in this OS account, or else as the account. */
export async function findNode(
  home: string,
  { session } = { session: savedSession(home) },
): Promise<Connection | undefined> {
  const address = readAddress(home);
  if (!address) return undefined;
  const adminToken = readIfAllowed(adminTokenPath(home));
  const connection = new Connection(address.port, {
    token: adminToken ?? address.token,
    userName: userName(),
    secret: adminToken ? '' : secretIn(join(userHome(), 'person-secret')),
    session,
  });
  const genuine = await connection.isGenuine();
  if (genuine && address.version === API_VERSION) return connection;
  connection[Symbol.dispose]();
  if (!genuine) return undefined;
  throw new UserError(
    'node-version',
    'The running node is another version of LabReduce. Restart it, or update this command.',
  );
}

export async function requireNode(home: string): Promise<Connection> {
  const connection = await findNode(home);
  if (connection) return connection;
  throw new UserError(
    'no-node',
    `No node is running in ${home}. Open the app, or start one with: labreduce node`,
  );
}
