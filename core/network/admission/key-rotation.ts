import type { TLSSocket } from 'node:tls';
import * as z from 'zod';
import { firstToConnect, type Address } from '../discovery/addresses.ts';
import type { Certificate } from '../bulk/certificate.ts';
import { digestOf } from './join-code.ts';
import { keyRotationSchema, retiredDigest, type KeyRotation } from './membership.ts';
import { connectPinned } from '../bulk/pinned-tls.ts';

// A PC that was off when the join code changed has no key in common with the others. It proves who it is
// with its certificate instead, which the admin's PC listed when it made the new code. One that is not listed,
// but shows that it holds a retired code, is told that it has been removed.

const ROTATION_BYTES_MAX = 1 << 20;
const FETCH_MS = 15_000;

const replySchema = z.union([keyRotationSchema, z.literal('removed')]);
type Reply = z.infer<typeof replySchema>;

const proofOf = (retired: string, certificate: string): string =>
  digestOf('code held', retired + certificate);

export function serveRotation(
  socket: TLSSocket,
  certificate: string,
  { code, retired, heirs }: KeyRotation,
): void {
  const close = (): void => void socket.destroy();
  const reply = (value: Reply): void => void socket.resume().end(JSON.stringify(value));
  // The caller closes first, since closing on its unread proof would reset the connection and lose the reply.
  socket.setTimeout(FETCH_MS, close);
  if (heirs.includes(certificate)) return reply({ code, retired, heirs });
  socket.once('data', (proof: Buffer) => {
    if (retired.some((digest) => proof.equals(Buffer.from(proofOf(digest, certificate))))) reply('removed');
    else close();
  });
}

/** Rejects unless one of the `trusted` is there, and either lists our certificate for the new code or has retired our code. */
export async function fetchRotation(
  own: Certificate,
  code: string,
  addresses: Address[],
  trusted: string[],
): Promise<Reply> {
  const timeout = AbortSignal.timeout(FETCH_MS);
  const socket = await firstToConnect(addresses, timeout, (address, signal) =>
    connectPinned(own, address, { purpose: 'join-code', trusted, signal }),
  );
  timeout.addEventListener('abort', () => socket.destroy());
  socket.write(proofOf(retiredDigest(code), own.fingerprint));
  let text = '';
  for await (const piece of socket.setEncoding('utf8')) {
    text += piece as string;
    if (text.length > ROTATION_BYTES_MAX) throw new RangeError('the offer is too long');
  }
  return replySchema.parse(JSON.parse(text));
}
