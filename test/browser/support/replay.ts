// Serves the built UI, with a generated room behind it in place of a node.
import { once } from 'node:events';
import type { Server, ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { serve, type HttpBindings } from '@hono/node-server';
import { serveStatic } from '@hono/node-server/serve-static';
import { RESPONSE_ALREADY_SENT } from '@hono/node-server/utils/response';
import { Hono } from 'hono';
import { builtPath } from '../../../core/installed.ts';
import { salesChart, schemaOf } from './generated-query.ts';
import { FAILURE, WORDS, type GeneratedRoom } from './generated-room.ts';

function rowsOf(dataset: string, start: number, count: number) {
  const each = (cells: (row: number) => unknown[]) =>
    Array.from({ length: count }, (_, index) => cells(start + index).map(String));
  if (dataset === 'counts')
    return {
      columns: ['key', 'value'],
      rows: each((row) => [WORDS[row] ?? `word${row}`, Math.ceil(29_748 / (row + 1))]),
    };
  if (dataset === 'library')
    return { columns: ['line'], rows: each((row) => [WORDS.slice(row % 7).join(' ')]) };
  return {
    columns: ['id', 'city', 'date', 'total'],
    rows: each((row) => [row + 1, ['Oslo', '上海', 'Lagos'][row % 3], '2026-03-14', row * 7.5]),
  };
}

const SETTINGS = {
  values: {
    name: 'PC-01',
    slots: null,
    policy: 'idle',
    hours: '18:00-08:00',
    idleMinutes: 5,
    pauseOnBattery: true,
    coresPercent: 100,
    memoryCap: null,
    diskCap: null,
    freeFloor: 5 * 2 ** 30,
    repairAfterMinutes: 10,
    paused: false,
    allowPrograms: false,
    programFolders: [],
    alwaysOn: false,
  },
  origins: {},
  room: {},
  roomKeys: [],
  spans: { pc: [], room: [] },
  state: { slots: 4, availability: 'free', reason: null },
};

export const SESSION = {
  version: '0.1.0',
  person: { id: 'teacher', name: 'teacher', pc: 'node0' },
  admin: true,
  needsCluster: false,
  signedIn: null,
  groups: [],
  hasPeople: false,
  usedBytes: 0,
  quotaBytes: null,
};

export async function replay(room: GeneratedRoom, attemptCount = room.pcs.length * 40) {
  const detail = room.detail(attemptCount);
  const answers: Record<string, (input: any) => unknown> = {
    session: () => SESSION,
    demo: () => null,
    clusterName: () => 'Room 214',
    earlierClusters: () => [],
    jobs: () => room.events(0).jobs,
    settings: () => ({ ...SETTINGS, roomValues: SETTINGS.values }),
    drafts: () => [],
    draft: () => null,
    removeDraft: () => null,
    saveDraft: (draft) => ({ ...draft, at: 0, revision: draft.base + 1 }),
    nearbyClusters: () => [{ id: 'lab', name: 'Room 214', pcs: room.pcs.length }],
    dataset: ({ dataset }) => room.datasets.find(({ id }) => id === dataset) ?? room.datasets[1],
    rows: ({ dataset, start, count }) => rowsOf(dataset, start, count),
    schema: schemaOf,
    explain: schemaOf,
    chart: (axes) => {
      if (axes.kind !== 'bar') return salesChart(axes);
      const points = rowsOf('counts', 0, 50).rows.map(([label, y], x) => ({ x, label, y: Number(y) }));
      return { xKind: 'text', points, total: 10_000_000 };
    },
    upload: () => ({ dataset: 'preview' }),
    remove: () => null,
    compile: () => ({ name: 'job.ts', language: 'javascript', code: '', sources: [] }),
    describe: () => ({ inputs: { '': {} }, sides: {} }),
    tryJob: () => ({
      mapped: rowsOf('counts', 29_748, 20),
      reduced: rowsOf('counts', 0, 20),
      log: '',
      failure: null,
    }),
    jobDetail: ({ id }) =>
      id === 'failed'
        ? {
            ...detail,
            attempts: detail.attempts.with(3, { ...detail.attempts[3]!, state: 'failed', failure: FAILURE }),
          }
        : detail,
  };
  const streams = new Set<ServerResponse>();
  const send = (tick: number, names?: string[], to: Iterable<ServerResponse> = streams) => {
    const events = Object.entries(room.events(tick)).filter(([name]) => names?.includes(name) ?? true);
    for (const stream of to)
      for (const [name, value] of events) stream.write(`event: ${name}\ndata: ${JSON.stringify(value)}\n\n`);
  };
  const app = new Hono<{ Bindings: HttpBindings }>()
    .get('/api/events', ({ env: { outgoing } }) => {
      streams.add(
        outgoing
          .writeHead(200, { 'content-type': 'text/event-stream' })
          .on('close', () => streams.delete(outgoing)),
      );
      send(0, undefined, [outgoing]);
      return RESPONSE_ALREADY_SENT;
    })
    .post('/api/:name', async (context) =>
      context.json(answers[context.req.param('name')]!(await context.req.json().catch(() => null)) as null),
    )
    .use(serveStatic({ root: builtPath('ui') }));
  const server = serve({ fetch: app.fetch, hostname: '127.0.0.1', port: 0 }) as Server;
  await once(server, 'listening');
  const stop = () => server.close().closeAllConnections();
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/#token=replay`,
    answers,
    send,
    stop,
    [Symbol.dispose]: stop,
  };
}
