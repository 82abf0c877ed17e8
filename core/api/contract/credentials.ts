import { createHmac } from 'node:crypto';
import { join } from 'node:path';

export const API_VERSION = 2;

/** How a client finds its node. `token` is an ordinary user's. */
export interface ApiAddress {
  version: number;
  port: number;
  pid: number;
  token: string;
}

export const addressPath = (home: string): string => join(home, 'api.json');
export const adminTokenPath = (home: string): string => join(home, 'admin-token');

/** Users of a shared node all read one token, so a secret of their own tells them apart. */
export interface Credentials {
  token: string;
  userName: string;
  secret: string;
  /** What `login` answered. With it, the caller is that person and nothing more. */
  session?: string;
}

export function formatCredentials({ token, userName, secret, session }: Credentials): string {
  return [token, Buffer.from(userName).toString('base64url'), secret, ...(session ? [session] : [])].join(
    '.',
  );
}

export function parseCredentials(text: string): Credentials {
  const [token = '', userName = '', secret = '', session] = text.split('.');
  return {
    token,
    userName: Buffer.from(userName, 'base64url').toString().slice(0, 100),
    secret,
    ...(session && { session }),
  };
}

/** A client checks this before it sends the token, since another program may have taken a dead node's port. */
export function proofOfToken(token: string, port: number, nonce: string): string {
  return createHmac('sha256', token).update(`${port} ${nonce}`).digest('hex');
}
