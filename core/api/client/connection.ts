// A client's side of the local API: authenticated calls and streams to the node on this PC.
import { randomBytes } from 'node:crypto';
import { Agent, request, type ClientRequestArgs, type IncomingMessage } from 'node:http';
import { connect, type Socket } from 'node:net';
import { Readable } from 'node:stream';
import { json } from 'node:stream/consumers';
import { fromProblem, UserError, type Problem } from '../../errors.ts';
import type { Answers, CallInput, CallName } from '../contract/calls.ts';
import { formatCredentials, proofOfToken, type Credentials } from '../contract/credentials.ts';

/** Carries a failure that comes after a streamed answer has begun. */
export const PROBLEM_TRAILER = 'labreduce-problem';

export interface Exchange {
  options?: object;
  body?: string | AsyncIterable<Uint8Array>;
  signal?: AbortSignal;
}

const nodeLost = (cause: unknown): UserError =>
  new UserError('node-lost', "This PC's node stopped answering. Start it again, then retry.", {}, { cause });

/** Node reads a socket 64 KB at a time, each into a new buffer. The HTTP parser copies what it keeps, so one large buffer will do. */
class LargeReadAgent extends Agent {
  override createConnection({ host, port }: ClientRequestArgs): Socket {
    const buffer = Buffer.allocUnsafeSlow(2 ** 20);
    const callback = (length: number): boolean => {
      // Between requests nothing listens, and nothing should arrive.
      if (!socket.emit('data', buffer.subarray(0, length))) socket.destroy();
      return true;
    };
    const socket = connect({ host: host!, port: Number(port), noDelay: true, onread: { buffer, callback } });
    return socket;
  }
}

/** Uses node:http, which starts and streams faster than fetch. */
export class Connection implements Disposable {
  readonly #agent = new LargeReadAgent({ keepAlive: true });
  readonly port: number;
  readonly #credentials: Credentials;

  constructor(port: number, credentials: Credentials) {
    this.port = port;
    this.#credentials = credentials;
  }

  get session(): string | undefined {
    return this.#credentials.session;
  }

  async uiUrl(): Promise<string> {
    const session = this.session && (await this.post<string>('pagePass', {}));
    return `http://127.0.0.1:${this.port}/#token=${formatCredentials({ ...this.#credentials, session })}`;
  }

  /** Whether the program on the port is the node that gave us the token. */
  async isGenuine(): Promise<boolean> {
    const nonce = randomBytes(16).toString('hex');
    try {
      const answer = await this.#send(`/hello?nonce=${nonce}`, {}, { signal: AbortSignal.timeout(30_000) });
      const proofs = (await json(answer)) as string[];
      return proofs.includes(proofOfToken(this.#credentials.token, this.port, nonce));
    } catch {
      return false;
    }
  }

  call<Name extends CallName>(
    name: Name,
    input: CallInput<Name>,
    signal?: AbortSignal,
  ): Promise<Answers[Name]> {
    return this.post(name, input, signal);
  }

  /** A call of any group. */
  post<Answer>(name: string, input: object, signal?: AbortSignal): Promise<Answer> {
    return this.exchange(name, { body: JSON.stringify(input), signal });
  }

  async exchange<Answer>(name: string, exchange: Exchange): Promise<Answer> {
    return (await json(this.stream(name, exchange))) as Answer;
  }

  async *stream(name: string, exchange: Exchange): AsyncGenerator<Buffer> {
    const query = exchange.options ? `?options=${encodeURIComponent(JSON.stringify(exchange.options))}` : '';
    const headers = { authorization: `Bearer ${formatCredentials(this.#credentials)}`, te: 'trailers' };
    const answer = await this.#send(`/api/${name}${query}`, headers, exchange);
    if (answer.statusCode !== 200) throw fromProblem((await json(answer)) as Problem);
    try {
      yield* answer;
    } catch (error) {
      exchange.signal?.throwIfAborted();
      throw nodeLost(error);
    }
    const problem = answer.trailers[PROBLEM_TRAILER];
    if (problem) throw fromProblem(JSON.parse(decodeURIComponent(problem)) as Problem);
  }

  async *lines(name: string, exchange: Exchange): AsyncGenerator<string> {
    const decoder = new TextDecoder();
    let unfinished = '';
    for await (const block of this.stream(name, exchange)) {
      const lines = (unfinished + decoder.decode(block, { stream: true })).split('\n');
      unfinished = lines.pop()!;
      yield* lines;
    }
  }

  #send(path: string, headers: Record<string, string>, { body, signal }: Exchange): Promise<IncomingMessage> {
    return new Promise((resolve, reject) => {
      const method = body === undefined ? 'GET' : 'POST';
      const target = {
        host: '127.0.0.1',
        port: this.port,
        path,
        method,
        headers,
        signal,
        agent: this.#agent,
      };
      const outgoing = request(target, resolve);
      outgoing.on('error', (error) => reject(signal?.aborted ? signal.reason : nodeLost(error)));
      if (typeof body !== 'object') return void outgoing.end(body);
      const source = Readable.from(body, { highWaterMark: 2 });
      source.on('error', (error) => {
        reject(error);
        outgoing.destroy();
      });
      // An answer before the end of an upload is a refusal, so the rest need not be sent.
      outgoing.on('response', (answer) => {
        if (source.readableEnded) return;
        source.destroy();
        answer.on('end', () => outgoing.destroy());
      });
      outgoing.on('close', () => source.destroy());
      source.pipe(outgoing);
    });
  }

  [Symbol.dispose](): void {
    this.#agent.destroy();
  }
}
