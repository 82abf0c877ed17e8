// The local API's HTTP server: it checks each request's origin and token, and passes it to the routes.
// It also serves the UI's files.
import { addAbortListener, once } from 'node:events';
import { createServer, type Server, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { pipeline } from 'node:stream/promises';
import { getRequestListener, type HttpBindings } from '@hono/node-server';
import { serveStatic } from '@hono/node-server/serve-static';
import { RESPONSE_ALREADY_SENT } from '@hono/node-server/utils/response';
import { Hono, type Context } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { toProblem, UserError } from '../../errors.ts';
import { builtPath } from '../../installed.ts';
import type { Log } from '../../runtime.ts';
import { identify, isOwnPage, type Tokens } from './access.ts';
import type { Caller, CallGroup } from './call-group.ts';
import { NameChecks } from './os-account.ts';
import { PROBLEM_TRAILER } from '../client/connection.ts';
import type { Sessions } from '../handlers/people/sessions.ts';
import { parseCredentials, proofOfToken } from '../contract/credentials.ts';

const CALL_BYTES_MAX = 64 * 2 ** 20;
const PAGE_HEADERS = {
  'content-security-policy':
    "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; object-src 'none'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
  'x-content-type-options': 'nosniff',
  'cross-origin-resource-policy': 'same-origin',
  'referrer-policy': 'no-referrer',
  'cache-control': 'no-store',
};

export interface Streamed {
  headers: Record<string, string>;
  body: AsyncIterable<Uint8Array | string>;
}

export interface Routes {
  nodeId: string;
  /** Aborts when the node leaves the cluster that these routes serve, which ends the calls under way. */
  retired: AbortSignal;
  /** A node that lasts for one run has none. */
  sessions?: Pick<Sessions, 'resume'>;
  calls: CallGroup;
  /** Handlers of `GET /api/NAME?options=JSON`. */
  streams: Record<string, (options: unknown, caller: Caller) => Streamed | Promise<Streamed>>;
  upload(options: unknown, caller: Caller, body: AsyncIterable<Uint8Array>): Promise<unknown>;
}

export interface ServerInit {
  tokens: Tokens;
  /** Tried first, so that an open window finds a restarted node. */
  preferredPort: number;
  /** Waits while the node is starting or changing clusters. */
  routes(): Promise<Routes>;
  log: Log;
}

type Env = { Bindings: HttpBindings; Variables: { routes: Routes; caller: Caller } };

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    throw new UserError('not-json', 'The request is not valid JSON.');
  }
}

const optionsOf = (context: Context<Env>): unknown => parseJson(context.req.query('options') ?? '{}');

function named<Handler>(handlers: Record<string, Handler>, name: string): Handler {
  if (!Object.hasOwn(handlers, name))
    throw new UserError('no-such-call', `This node has no call named ${name}.`);
  return handlers[name]!;
}

/** The node gives a reason when it ends a request, as it does when the caller's session ends. */
const reasonForEnding = (caller: Caller | undefined): UserError | undefined =>
  caller?.signal.reason instanceof UserError ? caller.signal.reason : undefined;

async function* whileSignedIn(body: Streamed['body'], caller: Caller): Streamed['body'] {
  try {
    for await (const piece of body) {
      if (reasonForEnding(caller)) break;
      yield piece;
    }
  } catch (error) {
    throw reasonForEnding(caller) ?? error;
  }
  if (reasonForEnding(caller)) throw caller.signal.reason;
}

/** A failure after the first byte goes in a trailer. For a browser, which reads none, it breaks the download. */
async function sendStream(response: ServerResponse, { headers, body }: Streamed, log: Log): Promise<void> {
  response.writeHead(200, { ...PAGE_HEADERS, ...headers });
  try {
    await pipeline(body, response, { end: false });
  } catch (error) {
    if (response.destroyed) return;
    log.warn({ err: error }, 'A streamed answer failed');
    if (response.req.headers['te'] !== 'trailers') return void response.destroy();
    response.addTrailers({ [PROBLEM_TRAILER]: encodeURIComponent(JSON.stringify(toProblem(error))) });
  }
  response.end();
}

function createApp(init: ServerInit): Hono<Env> {
  const { tokens, log } = init;
  const app = new Hono<Env>();
  const names = new NameChecks();
  app.use(async (context, next) => {
    const { headers, socket } = context.env.incoming;
    if (!isOwnPage(headers, socket.localPort!))
      return context.json(
        { code: 'forbidden', message: "Only LabReduce's own page may call this node." },
        403,
      );
    for (const [name, value] of Object.entries(PAGE_HEADERS)) context.header(name, value);
    return next();
  });
  app.get('/hello', (context) => {
    const [port, nonce] = [context.env.incoming.socket.localPort!, context.req.query('nonce') ?? ''];
    return context.json([tokens.user, tokens.admin].map((token) => proofOfToken(token, port, nonce)));
  });
  app.use('/api/*', async (context, next) => {
    const { req, env } = context;
    const hangUp = new AbortController();
    env.outgoing.once('close', () => hangUp.abort());
    const shown =
      req.header('authorization')?.replace(/^Bearer /, '') ?? (req.method === 'GET' && req.query('token'));
    const routes = await init.routes();
    const listening = addAbortListener(routes.retired, () => hangUp.abort());
    env.outgoing.once('close', () => listening[Symbol.dispose]());
    const identity = identify(shown || '', tokens, routes.nodeId);
    if (!identity)
      return context.json(
        { code: 'unauthorized', message: 'The token is wrong. Open the page with: labreduce ui' },
        401,
      );
    context.set('routes', routes);
    const { session } = parseCredentials(shown || '');
    const person =
      identity.admin || session
        ? identity.person
        : await names.vouchFor(identity.person, env.incoming.socket);
    const account = { ...identity, person, signal: hangUp.signal };
    const call = req.path.slice('/api/'.length);
    context.set(
      'caller',
      session && routes.sessions ? routes.sessions.resume(session, call, account, hangUp) : account,
    );
    return next();
  });
  app.post('/api/upload', async (context) => {
    const { incoming } = context.env;
    const body = incoming.iterator({ destroyOnReturn: false });
    try {
      return context.json(
        (await context.var.routes.upload(optionsOf(context), context.var.caller, body)) as object,
      );
    } finally {
      // A browser shows our answer only once it has sent everything.
      void body.return?.().then(
        () => incoming.resume(),
        () => incoming.destroy(),
      );
    }
  });
  const tooLarge = (): never => {
    throw new UserError('too-large', 'A job may be at most 64 MB. Pass large data as a side file.');
  };
  app.post('/api/:name', bodyLimit({ maxSize: CALL_BYTES_MAX, onError: tooLarge }), async (context) => {
    const handle = named(context.var.routes.calls, context.req.param('name'));
    return context.json(
      ((await handle(parseJson(await context.req.text()), context.var.caller)) ?? null) as object,
    );
  });
  app.get('/api/:name', async (context) => {
    const open = named(context.var.routes.streams, context.req.param('name'));
    const { caller } = context.var;
    const { headers, body } = await open(optionsOf(context), caller);
    await sendStream(context.env.outgoing, { headers, body: whileSignedIn(body, caller) }, log);
    return RESPONSE_ALREADY_SENT;
  });
  app.get('/sample/*', serveStatic({ root: builtPath('') }));
  app.get('*', (context, next) => serveStatic({ root: builtPath('ui') })(context, next));
  app.onError((thrown, context) => {
    const error = (thrown.name === 'AbortError' && reasonForEnding(context.var.caller)) || thrown;
    // A call that only waits or reads is ended when the node changes clusters, which is no fault.
    if (error.name === 'AbortError' && context.var.routes?.retired.aborted) {
      const message = 'This PC changed clusters while it was answering. Try again.';
      return context.json({ code: 'cluster-changed', message }, 409);
    }
    const expected = error instanceof UserError;
    if (!expected && !context.env.outgoing.destroyed) log.error({ err: error }, `${context.req.path} failed`);
    return context.json(toProblem(error), expected ? (error.code === 'session-ended' ? 401 : 400) : 500);
  });
  return app;
}

async function listen(server: Server, port: number): Promise<void> {
  await once(server.listen(port, '127.0.0.1'), 'listening');
}

export async function startServer(init: ServerInit): Promise<{ port: number } & Disposable> {
  const listener = getRequestListener(createApp(init).fetch, { autoCleanupIncoming: false });
  // An upload of 50 GB outlasts any request timeout.
  const server = createServer({ requestTimeout: 0, keepAliveTimeout: 0, maxHeaderSize: 2 ** 18 }, listener);
  await listen(server, init.preferredPort).catch(() => listen(server, 0));
  return {
    port: (server.address() as AddressInfo).port,

    [Symbol.dispose]() {
      server.close();
      server.closeAllConnections();
    },
  };
}
