// Walks every route and event as somebody with whom nothing is shared. All that the owner stores has the mark SECRET.
// A new route fails here until it has a rule in core/api/server/rules.ts, and a case below.
import { randomUUID } from 'node:crypto';
import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { afterAll, beforeAll, expect, test } from 'vitest';
import type { Connection } from '../../../core/api/client/connection.ts';
import { demoCallSchemas } from '../../../core/api/contract/demo-calls.ts';
import { toFrames } from '../../../core/api/contract/frames.ts';
import { EVENT_RULES } from '../../../core/api/handlers/jobs/events.ts';
import { CALL_RULES, STREAM_RULES, underRules } from '../../../core/api/server/rules.ts';
import { builtinProgram } from '../../../core/job/builtin-programs.ts';
import { queryProgram } from '../../../core/job/query-program.ts';
import { put } from '../../../main/client/submit.ts';
import { startMember } from '../../../main/node/member.ts';
import { openSettings } from '../../../main/settings/index.ts';
import { account, ended, watchEvents } from '../../support/callers.ts';
import { Room, until, type Pc } from '../../support/nodes.ts';

const room = new Room();
let pc: Pc;
let owner: Connection, stranger: Connection;
let events: ReturnType<typeof watchEvents>;

/** What a stranger might learn or guess of the owner's work. */
interface Known {
  datasets: string[];
  jobs: string[];
  chunks: string[];
  environment: string;
  key: string;
  ticket: string;
  draft: string;
}
let real: Known, madeUp: Known;

const options = { params: { word: 'SECRET-parameter' } };
const wordcount = builtinProgram('wordcount');
const input = (dataset: string, name = '') => [{ name, dataset }];
const file = (name: string, content: string) => ({ name, bytes: Readable.from([Buffer.from(content)]) });
const script = (node: Connection, code: string) =>
  node.call('compile', {
    sources: [{ name: 'SECRET-file.js', text: `// SECRET-code\nexport default ${code}` }],
  });

async function plant(): Promise<Known> {
  const table = room.write('SECRET-table.csv', 'SECRET_column,n\nSECRET-cell,1\nSECRET-other,2\n');
  const torn = room.write('SECRET-torn.jsonl', '{"a":"SECRET-good"}\n{"a":SECRET-torn\n');
  const { dataset } = await put(owner, [table], { name: 'survey', reading: {} }, {});
  await put(owner, [torn], { name: 'SECRET-name', reading: {} }, {});
  const preview = await owner.call('readAgain', { dataset, reading: { format: 'lines' } });
  const [ticket, draft, key] = [randomUUID(), randomUUID(), 'a'.repeat(64)];
  const unnamed = await owner.exchange<{ dataset: string }>('upload', {
    options: { name: null, reading: {}, ticket },
    body: toFrames([file('SECRET-upload.txt', 'SECRET-line\n')]),
  });
  const packages = [{ kind: 'conda', name: 'SECRET-package', version: '1', file: 'SECRET.conda' }];
  const solution = { key, platform: 'linux-64', requested: ['SECRET-package'], packages };
  const environment = await owner.exchange<{ dataset: string }>('upload', {
    options: { name: null, reading: {}, environment: true },
    body: toFrames([file('solution', JSON.stringify(solution)), file('package', 'SECRET-archive')]),
  });
  const label = { name: 'SECRET-draft', kind: 'js', spare: false };
  await owner.post('saveDraft', { ...label, id: draft, base: 0, writer: draft, text: 'SECRET-text' });

  const submit = async (program, more = {}) =>
    ended(owner, await owner.call('submit', { program, inputs: input(dataset), options, ...more }));
  const skipping = `{ input: 'lines', map(line, emit, task) {
    console.log(line); task.count('SECRET-counter');
    if (line.endsWith('2')) throw new Error('SECRET-error');
    emit(line, 1);
  } }`;
  const command = await owner.call('compileCommand', {
    line: 'echo SECRET-run; test {} = 1',
    sources: [],
    range: '1..2',
  });
  const skipper = await script(owner, skipping);
  const { pcs } = await owner.call('cluster', {});
  const jobs = await Promise.all([
    submit(skipper, {
      name: 'SECRET-job',
      resultName: 'hw1',
      options: { ...options, skipBadRecords: true },
    }),
    submit(skipper),
    submit(queryProgram('select * from "SECRET-name"'), { inputs: [], options: { skipBadRecords: true } }),
    ...(pcs[0]!.allowsPrograms ? [submit(command, { inputs: [], options: {} })] : []),
  ]);
  expect(jobs.slice(0, 3).map(({ state }) => state)).toEqual(['succeeded', 'failed', 'succeeded']);
  // No PC is of this platform, so the job waits, and has a reason to give.
  const waiting = { ...command, platform: 'win-arm64' as const };
  await owner.call('submit', { program: waiting, inputs: [], options: {}, name: 'SECRET-waiting' });
  await until('the waiting job to be shown', () => events.latest.activity?.jobs.length === 1);

  const all = await owner.call('jobs', {});
  expect(all.map(({ name }) => name)).toContain('types (SECRET-name)');
  const form = jobs[2]!.inputs[0]!.dataset;
  const datasets = [dataset, preview, unnamed.dataset, form, ...jobs.flatMap(({ result }) => result ?? [])];
  const contents = await Promise.all(datasets.map((id) => owner.call('contents', { dataset: id })));
  return {
    datasets: [...datasets, 'survey', 'ada/survey', 'hw1', `job-${jobs[2]!.id}`],
    jobs: all.map(({ id }) => id),
    chunks: contents.flatMap(({ chunks }) => chunks.map(({ id }) => id)),
    environment: environment.dataset,
    key,
    ticket,
    draft,
  };
}

beforeAll(async () => {
  [pc] = await room.cluster(1, { args: ['--slots', '2'] });
  [owner, stranger] = [account(pc, 'ada'), account(pc, 'eve')];
  events = watchEvents(stranger);
  await put(stranger, [room.write('own.txt', 'own\n')], { name: 'own', reading: {} }, {});
  real = await plant();
  const other = (known: string) => known.replace(/.$/, (last) => (last === '0' ? '2' : '0'));
  madeUp = Object.fromEntries(
    Object.entries(real).map(([kind, known]) => [
      kind,
      Array.isArray(known) ? known.map(other) : other(known),
    ]),
  ) as Known;
});
afterAll(async () => {
  for (const open of [events, owner, stranger]) open?.[Symbol.dispose]();
  await room[Symbol.asyncDispose]();
});

/**
 * `aimed` requests name the owner's things, and must be answered just as for things that do not exist.
 * `plain` ones name nothing, and must succeed. `admin` ones are refused. A `refused` one gets that code.
 */
type Case = { aimed(known: Known): object[] } | { plain: object } | { refused: string; request?: object };

const plain = (request = {}): Case => ({ plain: request });
const admin: Case = { refused: 'admin-only' };
const onDatasets = (more = {}): Case => ({
  aimed: ({ datasets }) => datasets.map((dataset) => ({ dataset, ...more })),
});
const onJobs = (more = {}): Case => ({ aimed: ({ jobs }) => jobs.map((id) => ({ id, ...more })) });
const onEnvironment: Case = { aimed: ({ environment }) => [{ id: environment }] };
const onShares: Case = {
  aimed: ({ datasets, jobs, environment }) =>
    [...datasets, ...jobs, environment].map((dataset) => ({ dataset, with: ['everyone'] })),
};

const withPackages = ({ environment }: Known, program = wordcount) => ({
  ...program,
  environment: { dataset: environment, platform: 'linux-64' },
});
const tableSteps = ({ datasets }: Known) =>
  datasets.map((dataset) => ({ program: builtinProgram('distinct'), inputs: input(dataset), options: {} }));
const tableNames = ({ datasets }: Known) =>
  datasets.map((name) => ({
    program: queryProgram(`select * from "${name}"`),
    inputs: [],
    options: {},
    given: [],
  }));
const queries = (known: Known) => [
  ...tableSteps(known),
  ...tableNames(known),
  ...known.datasets.map((dataset) => ({
    program: queryProgram('from t'),
    inputs: input(dataset, 't'),
    options: {},
  })),
];
const programs = (known: Known, program = wordcount) => [
  ...known.datasets.map((dataset) => ({ program, inputs: input(dataset), options: {} })),
  ...known.datasets.map((dataset) => ({
    program,
    inputs: input('own'),
    sides: input(dataset, 's'),
    options: {},
  })),
  { program: withPackages(known, program), inputs: input('own'), options: {} },
];
let cat;

const CALLS: Record<string, Case> = {
  session: plain(),
  login: { refused: 'wrong-passphrase', request: { name: 'ada', passphrase: 'not her passphrase' } },
  logout: plain(),
  pagePass: plain(),
  keepSignedIn: plain(),
  datasets: plain(),
  checkName: { aimed: ({ datasets }) => datasets.map((name) => ({ name })) },
  matchDatasets: {
    aimed: ({ datasets }) =>
      datasets.flatMap((name) => [{ glob: name }, { glob: `${name}*` }, { glob: `*/${name}` }]),
  },
  cancelUpload: { aimed: ({ ticket }) => [{ ticket }] },
  handIns: { aimed: ({ datasets }) => datasets.flatMap((name) => [{ name }, { name: 'own', expect: name }]) },
  dataset: onDatasets(),
  contents: onDatasets(),
  schema: onDatasets(),
  readAgain: onDatasets({ reading: { format: 'lines' } }),
  rows: onDatasets({ start: 0, count: 10 }),
  chart: onDatasets({ kind: 'bar', x: 'x', y: 'n' }),
  search: onDatasets({ text: 'e', count: 10 }),
  remove: onDatasets(),
  rename: onDatasets({ name: 'taken' }),
  share: onShares,
  unshare: onShares,
  environments: plain(),
  environment: onEnvironment,
  removeEnvironment: onEnvironment,
  findEnvironment: { aimed: ({ key }) => [{ key }] },
  // It reuses only what findEnvironment finds. A request that it cannot reuse would start a download.
  solveEnvironment: { refused: 'bad-package', request: { language: 'python', packages: 'a::b' } },
  compile: plain({ builtin: 'wordcount' }),
  compileCommand: plain({ line: 'true', sources: [], range: '1..2' }),
  describe: { aimed: (known) => [{ program: withPackages(known), params: {} }] },
  tryJob: { aimed: (known) => [...programs(known), ...queries(known)] },
  submit: {
    aimed: (known) => [
      ...programs(known),
      ...queries(known),
      { program: withPackages(known, queryProgram('select 1')), inputs: [], options: {} },
    ],
  },
  tryRun: {
    aimed: (known) => [
      ...programs(known, cat),
      ...known.jobs.map((id) => ({ program: cat, inputs: [], options: {}, like: { id, index: 0 } })),
    ],
  },
  toSql: { aimed: tableSteps },
  queryTables: { aimed: tableNames },
  explain: { aimed: queries },
  jobs: plain(),
  job: onJobs(),
  jobDetail: onJobs(),
  jobProgram: onJobs(),
  runAgain: onJobs(),
  runs: onJobs(),
  runSummaries: onJobs({ indexes: [0, 1] }),
  runsNews: onJobs(),
  renameJob: onJobs({ name: 'taken' }),
  forgetJob: onJobs({ withResult: true }),
  cancel: onJobs(),
  retry: onJobs(),
  drafts: plain(),
  draft: { aimed: ({ draft }) => [{ id: draft }] },
  removeDraft: { aimed: ({ draft }) => [{ id: draft }] },
  saveDraft: plain({
    id: randomUUID(),
    name: '',
    kind: 'js',
    spare: false,
    base: 0,
    writer: randomUUID(),
    text: '',
  }),
  cluster: plain(),
  clusterName: plain(),
  nearbyClusters: plain(),
  doctor: plain(),
  settings: plain(),
  pauseHere: plain({ minutes: 0 }),
  reportDesk: plain({ idleSeconds: 1e6, onBattery: false, sleeping: false }),
  drainProgress: plain(),
  demo: plain(),
  demoPower: { refused: 'no-such-call' },
  demoSlow: { refused: 'no-such-call' },
  ...Object.fromEntries(
    `people addPeople importPeople resetPerson removePerson setQuota changeSettings changeRoomPolicy createCluster
    joinCluster reopenCluster earlierClusters startAfresh invite changeJoinCode renameCluster renamePc pausePc forgetPc
    drain arrangeTiles`
      .split(/\s+/)
      .map((name) => [name, admin]),
  ),
};

/** The event stream and the upload have tests of their own. */
const STREAMS: Record<string, Case> = {
  follow: onJobs(),
  skips: onJobs(),
  runOutput: onJobs({ index: 0 }),
  download: onDatasets({ named: true }),
  chunk: { aimed: ({ chunks }) => chunks.map((id) => ({ id })) },
};

async function answerTo(node: Connection, name: string, request: object) {
  const exchange = name in STREAMS ? { options: request } : { body: JSON.stringify(request) };
  return text(node.stream(name, exchange)).then(
    (body) => ({ body, code: undefined }),
    ({ code, message, detail }) => ({ code, message, detail }),
  );
}

test('every route has a rule and a case, and one without a rule is refused', async () => {
  const home = room.path('listing');
  mkdirSync(home);
  const log = { debug() {}, info() {}, warn() {}, error() {} };
  const settings = await openSettings(home, { listen: '127.0.0.1' });
  await using member = await startMember({ home, settings, log, firstRun: true, rejoin: async () => {} });
  const names = (...groups: object[]) => new Set(groups.flatMap((group) => Object.keys(group)));
  const { calls, streams } = member.routes;
  expect(names(calls, demoCallSchemas).difference(names(CALL_RULES))).toEqual(new Set());
  expect(names(CALLS)).toEqual(names(CALL_RULES));
  expect(names(STREAM_RULES)).toEqual(names(streams));
  expect(names(STREAMS).add('events')).toEqual(names(streams));

  const unruled = underRules(null, { calls: { fresh: () => 1 }, streams: { fresh: () => 1 } });
  await expect(unruled.calls.fresh({}, { admin: true })).rejects.toThrow('has no rule');
  await expect(unruled.streams.fresh({}, { admin: true })).rejects.toThrow('has no rule');
});

test.each([
  'dataset',
  'rows',
  'job',
  'jobDetail',
  'jobProgram',
  'environment',
  'draft',
  'skips',
  'download',
  'chunk',
])('the owner does get the marks from %s', async (name) => {
  const requests = ({ ...CALLS, ...STREAMS }[name] as any).aimed(real);
  const answers = await Promise.all(requests.map((request) => answerTo(owner, name, request)));
  expect(JSON.stringify(answers)).toContain('SECRET');
});

test.concurrent.for(Object.entries({ ...CALLS, ...STREAMS }))(
  '%s tells a stranger nothing',
  async ([name, given], { expect }) => {
    cat ??= await stranger.call('compileCommand', { line: 'cat', sources: [] });
    const ask = async (request: object) => {
      const answer = await answerTo(stranger, name, request);
      expect(JSON.stringify(answer)).not.toContain('SECRET');
      return answer;
    };
    if ('plain' in given) return expect((await ask(given.plain)).code).toBeUndefined();
    if ('refused' in given) return expect((await ask(given.request ?? {})).code).toBe(given.refused);
    // An error may repeat what it was given.
    const answersFor = async (known: Known) => {
      const answers = [];
      for (const request of given.aimed(known)) answers.push(await ask(request));
      expect(answers.map(({ code }) => code)).not.toContain('bad-request');
      const words = Object.values(known)
        .flat()
        .sort((a, b) => b.length - a.length);
      return JSON.stringify(answers).replaceAll(new RegExp(words.join('|'), 'g'), '*');
    };
    expect(await answersFor(real)).toBe(await answersFor(madeUp));
  },
);

test("an upload may take the owner's name, and the owner's ticket still holds", async () => {
  const stored = await stranger.exchange('upload', {
    options: { name: 'hw1', reading: {}, ticket: randomUUID() },
    body: toFrames([file('a.txt', 'mine\n')]),
  });
  expect(JSON.stringify(stored)).not.toContain('SECRET');
  expect(await text(stranger.stream('download', { options: { dataset: 'hw1' } }))).toBe('mine\n');
  expect(await owner.call('cancelUpload', { ticket: real.ticket })).toBe(real.datasets[2]);
});

test("a query's steps are the node's own, whatever the program brings", async () => {
  const program = {
    ...queryProgram('select 1 as n'),
    steps: [JSON.stringify({ op: 'query', sql: 'select 2' })],
  };
  const { result } = await ended(
    stranger,
    await stranger.call('submit', { program, inputs: [], options: {} }),
  );
  expect(await text(stranger.stream('download', { options: { dataset: result } }))).toBe('n\n1\n');
});

test('the events show only whose jobs there are, and how far they have come', async () => {
  await until('every event', () => Object.keys(events.latest).length === Object.keys(EVENT_RULES).length);
  expect(Object.keys(EVENT_RULES).sort()).toEqual(['activity', 'cluster', 'datasets', 'jobs', 'vitals']);
  expect(events.text).not.toContain('SECRET');
  for (const known of [...real.datasets.slice(0, 6), ...real.chunks, real.environment])
    expect(events.text).not.toContain(known);
  const others = events.latest.jobs!.filter(({ mine }) => !mine);
  expect(others.map(({ id }) => id)).toEqual(real.jobs);
  for (const job of others)
    expect(job).toMatchObject({
      hidden: true,
      owner: { name: 'ada' },
      tally: null,
      failure: null,
      inputs: [],
    });
  expect(events.latest.activity!.jobs).toContainEqual(
    expect.objectContaining({ id: real.jobs[0], fraction: 0, waiting: null }),
  );
});

test("the owner's work is as it was, and the node's log has none of it", async () => {
  const names = (await owner.call('datasets', {})).map(({ name, sharedWith }) => [name, sharedWith]);
  for (const name of ['survey', 'hw1', 'SECRET-name']) expect(names).toContainEqual([name, []]);
  expect(await owner.call('job', { id: real.jobs[0]! })).toMatchObject({
    name: 'SECRET-waiting',
    state: 'running',
  });
  expect(await owner.call('environments', {})).toHaveLength(1);
  expect(await owner.post('drafts', {})).toHaveLength(1);
  expect(readFileSync(join(pc.home, 'logs/node.log'), 'utf8')).not.toContain('SECRET');
});
