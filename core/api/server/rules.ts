// The rule of every call, stream, upload and event. A request passes its route's rule before a handler sees it, and a
// route that has none is refused. handlers/access/visibility.ts decides who may see what.
import * as z from 'zod';
import { UserError } from '../../errors.ts';
import { chunkIdSchema } from '../../formats/types.ts';
import type { Catalog } from '../../storage/types.ts';
import { canManage, canReadChunk, requireOwner, shareTargetOf } from '../handlers/access/visibility.ts';
import {
  datasetCalled,
  environmentWithId,
  findDataset,
  findJob,
  fullNameOf,
  jobWithId,
  refresh,
  shareableCalled,
} from '../handlers/data/lookup.ts';
import { parseInput, type Caller } from './call-group.ts';
import type { Routes } from './server.ts';

interface Admitted {
  /** The request, in which a dataset's name has become its id, so that the handler acts on what was checked. */
  input: unknown;
  /** Throws once the caller has lost access. A stream asks before each piece. */
  recheck?(): unknown;
}

type Rule = (input: unknown, caller: Caller, catalog: Catalog) => Admitted | Promise<Admitted>;

const namesDataset = z.looseObject({ dataset: z.string().min(1) });
const namesId = z.looseObject({ id: z.string().min(1) });

/** It tells of the room or of the request itself, and of nobody's work. */
const anyone: Rule = (input) => ({ input });

/** Its handler finds and lists things only as the caller sees them, through lookup.ts and summaries.ts. */
const callersView: Rule = (input) => ({ input });

const admins =
  (action: string): Rule =>
  (input, caller) => {
    if (caller.admin) return { input };
    throw new UserError('admin-only', `Only this PC's administrator can ${action}.`);
  };

/** Another PC may just have taken a share back, so all but the owner catch up with the master first. */
async function catchUpOn(id: string, caller: Caller, catalog: Catalog): Promise<void> {
  const work = catalog.dataset(id) ?? catalog.job(id);
  if (work && !canManage(caller, work)) await refresh(catalog, caller.signal);
}

const readsDataset: Rule = async (input, caller, catalog) => {
  const request = parseInput(namesDataset, input);
  await catchUpOn(request.dataset, caller, catalog);
  const { id } = await findDataset(catalog, request.dataset, caller);
  return {
    input: { ...request, dataset: id },
    // A download that has begun outlasts a deletion for as long as its chunks do.
    recheck: () => !catalog.isKept(id) || datasetCalled(catalog, id, caller),
  };
};

const ownsDataset =
  (action: string): Rule =>
  async (input, caller, catalog) => {
    const request = parseInput(namesDataset, input);
    await catchUpOn(request.dataset, caller, catalog);
    const dataset = await findDataset(catalog, request.dataset, caller);
    requireOwner(catalog, caller, dataset, action);
    // An admin sees everything, and must not delete a student's work in mistake for something of their own.
    const name = fullNameOf(catalog, caller, dataset);
    if (
      shareTargetOf(catalog, dataset).sharedWith &&
      request.dataset === dataset.name &&
      name !== dataset.name
    )
      throw new UserError(
        'name-of-another',
        `You have no "${dataset.name}". If you mean ${name}, write that.`,
        { name },
      );
    return { input: { ...request, dataset: dataset.id } };
  };

const ownsEnvironment =
  (action: string): Rule =>
  async (input, caller, catalog) => {
    await refresh(catalog, caller.signal);
    const { id } = parseInput(namesId, input);
    // A node that lasts for one run has yet to list what earlier runs installed, and has only its admin.
    if (!caller.admin) requireOwner(catalog, caller, environmentWithId(catalog, id, caller), action);
    return { input };
  };

const shares =
  (action: string): Rule =>
  async (input, caller, catalog) => {
    const request = parseInput(namesDataset, input);
    await refresh(catalog, caller.signal);
    const work = shareableCalled(catalog, request.dataset, caller);
    requireOwner(catalog, caller, work, action);
    return { input: { ...request, dataset: work.id } };
  };

const readsJob: Rule = async (input, caller, catalog) => {
  const { id } = parseInput(namesId, input);
  await catchUpOn(id, caller, catalog);
  await findJob(catalog, id, caller);
  return { input, recheck: () => jobWithId(catalog, id, caller) };
};

const ownsJob =
  (action: string): Rule =>
  async (input, caller, catalog) => {
    await readsJob(input, caller, catalog);
    requireOwner(catalog, caller, catalog.job(parseInput(namesId, input).id)!, action);
    return { input };
  };

const readsChunk: Rule = (input, caller, catalog) => {
  const { id } = parseInput(z.object({ id: chunkIdSchema }), input);
  const recheck = (): void => {
    if (!canReadChunk(catalog, caller, id))
      throw new UserError('unknown-chunk', 'No dataset that you can read has that chunk.');
  };
  recheck();
  return { input, recheck };
};

const moves = admins('move this PC to another cluster');
const managesPeople = admins('manage people');

export const CALL_RULES: Record<string, Rule> = {
  session: callersView,
  login: anyone,
  logout: anyone,
  pagePass: anyone,
  keepSignedIn: anyone,
  people: managesPeople,
  addPeople: managesPeople,
  importPeople: managesPeople,
  resetPerson: managesPeople,
  removePerson: managesPeople,
  setQuota: managesPeople,

  datasets: callersView,
  checkName: callersView,
  matchDatasets: callersView,
  cancelUpload: callersView,
  handIns: callersView,
  dataset: readsDataset,
  contents: readsDataset,
  schema: readsDataset,
  readAgain: readsDataset,
  rows: readsDataset,
  chart: readsDataset,
  search: readsDataset,
  remove: ownsDataset('delete this dataset'),
  rename: ownsDataset('rename this dataset'),
  share: shares('share this dataset'),
  unshare: shares("take back this dataset's shares"),

  environments: callersView,
  environment: callersView,
  findEnvironment: callersView,
  solveEnvironment: callersView,
  removeEnvironment: ownsEnvironment('delete this dataset'),

  compile: anyone,
  compileCommand: anyone,
  describe: callersView,
  tryJob: callersView,
  tryRun: callersView,
  submit: callersView,
  toSql: callersView,
  queryTables: callersView,
  explain: callersView,
  jobs: callersView,
  job: readsJob,
  jobDetail: readsJob,
  jobProgram: readsJob,
  runAgain: readsJob,
  runs: readsJob,
  runSummaries: readsJob,
  runsNews: readsJob,
  renameJob: ownsJob('rename this job'),
  forgetJob: ownsJob('forget this job'),
  cancel: ownsJob('cancel this job'),
  retry: ownsJob('retry this job'),

  drafts: callersView,
  draft: callersView,
  saveDraft: callersView,
  removeDraft: callersView,

  cluster: anyone,
  clusterName: anyone,
  nearbyClusters: anyone,
  doctor: callersView,
  settings: anyone,
  pauseHere: anyone,
  reportDesk: anyone,
  drainProgress: anyone,
  demo: anyone,
  demoPower: anyone,
  demoSlow: anyone,
  changeSettings: admins('change its settings'),
  changeRoomPolicy: admins("set the room's policy"),
  createCluster: admins('create a cluster'),
  joinCluster: moves,
  reopenCluster: moves,
  earlierClusters: admins('see earlier clusters'),
  startAfresh: admins('start the cluster afresh'),
  invite: admins('see the join code'),
  changeJoinCode: admins('remove PCs or change the join code'),
  renameCluster: admins('rename the cluster'),
  renamePc: admins('rename PCs'),
  pausePc: admins('pause or resume PCs'),
  forgetPc: admins('forget PCs'),
  drain: admins('drain a PC'),
  arrangeTiles: admins("arrange the room's tiles"),
};

export const STREAM_RULES: Record<string, Rule> = {
  /** Each event has its own, in handlers/jobs/events.ts. */
  events: callersView,
  follow: readsJob,
  skips: readsJob,
  runOutput: readsJob,
  download: readsDataset,
  chunk: readsChunk,
};

const UPLOAD_RULE = callersView;

function ruleOf(rules: Record<string, Rule>, name: string): Rule {
  if (Object.hasOwn(rules, name)) return rules[name]!;
  throw new Error(`The route ${name} has no rule, so nobody may use it.`);
}

async function* whileAdmitted<Piece>(body: AsyncIterable<Piece>, admitted: Admitted): AsyncGenerator<Piece> {
  for await (const piece of body) {
    admitted.recheck?.();
    yield piece;
  }
}

type Handled = Pick<Routes, 'calls' | 'streams' | 'upload'>;

export function underRules(catalog: Catalog, handled: Handled): Handled {
  const ruled: Handled = {
    calls: {},
    streams: {},
    upload: async (options, caller, body) =>
      handled.upload((await UPLOAD_RULE(options, caller, catalog)).input, caller, body),
  };
  for (const [name, handle] of Object.entries(handled.calls)) {
    ruled.calls[name] = async (body, caller) =>
      handle((await ruleOf(CALL_RULES, name)(body, caller, catalog)).input, caller);
  }
  for (const [name, open] of Object.entries(handled.streams)) {
    ruled.streams[name] = async (options, caller) => {
      const admitted = await ruleOf(STREAM_RULES, name)(options, caller, catalog);
      const stream = await open(admitted.input, caller);
      return { ...stream, body: whileAdmitted(stream.body, admitted) };
    };
  }
  return ruled;
}
