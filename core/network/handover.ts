import type { TLSSocket } from 'node:tls';
import { firstToConnect, type Address } from './addresses.ts';
import type { Certificate } from './certificate.ts';
import { offerSchema, type Offer } from './membership.ts';
import { connectPinned } from './pinned-tls.ts';

// A PC that was off when the join code changed has no key in common with the others. It proves who it is
// with its certificate instead, which the admin's PC listed when it made the new code.

const OFFER_BYTES_MAX = 1 << 20;
const FETCH_MS = 15_000;

export function handOver(socket: TLSSocket, certificate: string, { code, retired, heirs }: Offer): void {
  if (!heirs.includes(certificate)) return void socket.destroy();
  socket.resume().end(JSON.stringify({ code, retired, heirs }), () => socket.destroy());
}

/** Rejects unless one of the `trusted` is there and counts us among its heirs. */
export async function fetchOffer(own: Certificate, addresses: Address[], trusted: string[]): Promise<Offer> {
  const timeout = AbortSignal.timeout(FETCH_MS);
  const socket = await firstToConnect(addresses, timeout, (address, signal) =>
    connectPinned(own, address, { purpose: 'join-code', trusted, signal }),
  );
  timeout.addEventListener('abort', () => socket.destroy());
  let text = '';
  for await (const piece of socket.setEncoding('utf8')) {
    text += piece as string;
    if (text.length > OFFER_BYTES_MAX) throw new RangeError('the offer is too long');
  }
  return offerSchema.parse(JSON.parse(text));
}
