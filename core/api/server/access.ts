import { hash, timingSafeEqual } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import { adminIdOf } from '../../storage/catalog/admins.ts';
import type { Caller } from './call-group.ts';
import { parseCredentials } from '../contract/credentials.ts';

export interface Tokens {
  user: string;
  admin: string;
}

/** The Host check stops DNS rebinding, and the Origin check stops other pages. */
export function isOwnPage({ host, origin }: IncomingHttpHeaders, port: number): boolean {
  return (
    (host === `127.0.0.1:${port}` || host === `localhost:${port}`) && (!origin || origin === `http://${host}`)
  );
}

const sameSecret = (a: string, b: string): boolean =>
  timingSafeEqual(hash('sha256', a, 'buffer'), hash('sha256', b, 'buffer'));

export function identify(shown: string, tokens: Tokens, nodeId: string): Omit<Caller, 'signal'> | undefined {
  const { token, userName, secret } = parseCredentials(shown);
  const admin = sameSecret(token, tokens.admin);
  if (!admin && !sameSecret(token, tokens.user)) return undefined;
  const id = admin ? adminIdOf(nodeId) : hash('sha256', `user ${secret}`).slice(0, 24);
  return { admin, groups: [], person: { id, name: userName, pc: nodeId } };
}
