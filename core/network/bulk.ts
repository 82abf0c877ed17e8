import { once } from 'node:events';
import {
  Agent,
  createServer,
  request as httpRequest,
  type IncomingMessage,
  type ServerResponse,
} from 'node:http';
import { pipeline, Readable } from 'node:stream';
import type { TLSSocket } from 'node:tls';
import { UserError } from '../errors.ts';
import { Emitter, type Log } from '../runtime.ts';
import { firstToConnect, hostsToTry } from './addresses.ts';
import type { Certificate } from './certificate.ts';
import type { Contact } from './contact.ts';
import { connectPinned } from './pinned-tls.ts';
import type { Bulk, BulkRequest, NodeId } from './types.ts';

const SILENCE_MS = 60_000;
/** Shorter than the server's patience, so that a request never meets a socket as it is being closed. */
const IDLE_MS = 30_000;
/** News of a PC that has just joined may reach us after its first request, or after an order to fetch from it. */
const CALLER_WAIT_MS = 2000;
const CALLEE_WAIT_MS = 500;

export interface BulkPeer {
  id: NodeId;
  name: string;
  boot: string;
  contact: Contact;
}

/** All that is open to one run of one peer. It ends when that peer goes offline, restarts or moves. */
interface Session {
  peer: BulkPeer;
  sockets: Set<TLSSocket>;
  ended: AbortController;
  agent?: Agent;
  lastHost?: string;
}

type Handler = Parameters<Bulk['route']>[1];

const runOf = ({ boot, contact }: BulkPeer): string => `${boot} ${contact.certificate}`;

export class BulkChannel implements Bulk, Disposable {
  readonly #own: Certificate;
  readonly #listen: string;
  readonly #log: Log;
  readonly #routes = new Map<string, Handler>();
  readonly #sessions = new Map<NodeId, Session>();
  readonly #changed = new Emitter();
  readonly #callers = new WeakMap<object, NodeId>();
  readonly #sentOnClosed = new Map<NodeId, number>();
  readonly #http = createServer({ requestTimeout: 0, keepAliveTimeout: SILENCE_MS }, (request, response) => {
    this.#serve(request, response).catch((error: unknown) => {
      this.#log.debug({ error, path: request.url }, 'a bulk request failed');
      if (response.headersSent) response.destroy();
      else response.writeHead(500, { connection: 'close' }).end();
    });
  }).setTimeout(SILENCE_MS);

  constructor(own: Certificate, listen: string, log: Log) {
    this.#own = own;
    this.#listen = listen;
    this.#log = log;
  }

  /** Only these may call or be called. Transfers with any other end now. */
  setOnline(peers: BulkPeer[]): void {
    const online = new Map(peers.map((peer) => [peer.id, peer]));
    for (const [id, session] of this.#sessions) {
      const peer = online.get(id);
      const moved = session.lastHost !== undefined && !peer?.contact.hosts.includes(session.lastHost);
      if (peer && !moved && runOf(peer) === runOf(session.peer)) continue;
      this.#sessions.delete(id);
      session.ended.abort();
      for (const socket of session.sockets) socket.destroy();
    }
    for (const peer of peers) {
      const session = this.#sessions.get(peer.id);
      if (session) session.peer = peer;
      else this.#sessions.set(peer.id, { peer, sockets: new Set(), ended: new AbortController() });
    }
    this.#changed.emit();
  }

  /** Serves a connection if its certificate is a member's. A stranger's bytes never reach the HTTP parser. */
  async admit(socket: TLSSocket, certificate: string): Promise<void> {
    const find = (): Session | undefined =>
      this.#sessions.values().find(({ peer }) => peer.contact.certificate === certificate);
    const session = await this.#await(find, CALLER_WAIT_MS);
    if (!session || socket.destroyed) return void socket.destroy();
    this.#callers.set(socket, session.peer.id);
    this.#http.emit('connection', this.#track(session, socket));
  }

  route(prefix: string, handle: Handler): void {
    this.#routes.set(prefix, handle);
  }

  async request(to: NodeId, { method, path, body, signal }: BulkRequest): Promise<IncomingMessage> {
    const session = await this.#await(() => this.#sessions.get(to), CALLEE_WAIT_MS);
    const pc = session?.peer.name ?? to;
    let response: IncomingMessage;
    try {
      if (!session) throw new Error('it is offline');
      const outgoing = httpRequest({
        method,
        path,
        signal,
        agent: (session.agent ??= this.#agentFor(session)),
      });
      outgoing.setTimeout(SILENCE_MS, () => outgoing.destroy(new Error('it has gone silent')));
      outgoing.on('error', () => {});
      if (body instanceof Readable) pipeline(body, outgoing, (error) => error && outgoing.destroy(error));
      else outgoing.end(body);
      [response] = await once(outgoing, 'response', { signal });
    } catch (error) {
      if (body instanceof Readable) body.destroy();
      signal.throwIfAborted();
      const cause = (error instanceof AggregateError ? (error.errors[0] ?? error) : error) as Error;
      throw new UserError('peer-unreachable', `Cannot reach ${pc}: ${cause.message}.`, { pc }, { cause });
    }
    const status = response.statusCode ?? 0;
    if (status >= 200 && status < 300) return response;
    if (method === 'GET') response.resume();
    else response.destroy();
    throw new UserError('peer-refused', `${pc} refused the request (${status}).`, { pc, status });
  }

  sent(): ReadonlyMap<NodeId, number> {
    const totals = new Map(this.#sentOnClosed);
    for (const [id, { sockets }] of this.#sessions) {
      for (const socket of sockets) totals.set(id, (totals.get(id) ?? 0) + socket.bytesWritten);
    }
    return totals;
  }

  [Symbol.dispose](): void {
    this.setOnline([]);
  }

  async #serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const handle = this.#routes.get(request.url?.split(/[/?]/)[1] ?? '');
    if (handle) await handle(request, response, this.#callers.get(request.socket)!);
    else response.writeHead(404).end();
  }

  async #await(find: () => Session | undefined, waitMs: number): Promise<Session | undefined> {
    if (find()) return find();
    const { promise, resolve } = Promise.withResolvers<void>();
    const timer = setTimeout(resolve, waitMs);
    const stop = this.#changed.on(() => find() && resolve());
    await promise;
    clearTimeout(timer);
    stop();
    return find();
  }

  #track({ peer: { id }, sockets }: Session, socket: TLSSocket): TLSSocket {
    sockets.add(socket);
    return socket.on('close', () => {
      sockets.delete(socket);
      this.#sentOnClosed.set(id, (this.#sentOnClosed.get(id) ?? 0) + socket.bytesWritten);
    });
  }

  #agentFor(session: Session): Agent {
    const agent = new Agent({ keepAlive: true, timeout: IDLE_MS, maxFreeSockets: 8 });
    agent.createConnection = (_, done) => {
      const { hosts, bulkPort: port, certificate } = session.peer.contact;
      const isLast = (host: string): number => Number(host === session.lastHost);
      const ordered = hostsToTry(hosts, this.#listen).sort((a, b) => isLast(b) - isLast(a));
      firstToConnect(ordered, session.ended.signal, (host, signal) =>
        connectPinned(this.#own, { host, port }, { purpose: 'bulk', trusted: [certificate], signal }),
      ).then(
        (socket) => {
          session.lastHost = socket.remoteAddress;
          done?.(null, this.#track(session, socket));
        },
        (error: Error) => done?.(error, undefined as never),
      );
      return undefined;
    };
    return agent;
  }
}
