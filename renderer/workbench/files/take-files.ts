// This folder takes dropped and picked files, and gives each a role: data, code or a side file.
// This file puts them into a draft, and moves one from role to role.
import { downloadUrl, Refused, UNREACHABLE } from '../../api/client.ts';
import { useLive } from '../../api/live.ts';
import { totalBytesOf, type PickedFile } from '../../api/upload.ts';
import { t } from '../../i18n/index.ts';
import { showToast } from '../../parts/toasts.ts';
import { replaceJob, stage } from '../actions.ts';
import { OpenDraft, shownDraft, titleOf } from '../draft/draft-store.ts';
import {
  commandJob,
  datasetFor,
  hasFiles,
  newJob,
  sqlJob,
  runsOnValues,
  withData,
  withJob,
  type CodeFile,
  type Draft,
  type JobWithFiles,
} from '../draft/draft.ts';
import { mainTableOf } from '../sql/main-table.ts';
import { storeFurther } from '../data/further-files.ts';
import {
  belongElsewhere,
  isCodeName,
  overwritesEdits,
  withFiles,
  withoutFile,
  withRole,
  type CodeRole,
  type Role,
} from './job-files.ts';
import { holdNoRecords } from './opaque-files.ts';
import { asDataset, inPathOrder } from './picked-files.ts';

const CODE_BYTES_MAX = 1_000_000;

/** One line of the list of a job's files, by where the draft holds it. */
export interface ListedFile {
  place: 'code' | 'side' | 'data';
  name: string;
}

/** A folder of source code is data. Only loose files are taken for a job's. */
export const isCode = ({ name, found, blob }: PickedFile): boolean =>
  !found && isCodeName(name) && blob.size <= CODE_BYTES_MAX;

const isQuery = ({ name, found, blob }: PickedFile): boolean =>
  !found && /\.sql$/i.test(name) && blob.size <= CODE_BYTES_MAX;

async function readCode({ name, blob }: PickedFile): Promise<CodeFile> {
  if (blob.size > CODE_BYTES_MAX) throw new Refused({ code: 'not-a-job-file', message: '' });
  const bytes = await blob.arrayBuffer();
  try {
    return { name, text: new TextDecoder('utf-8', { fatal: true }).decode(bytes) };
  } catch {
    throw new Refused({ code: 'job-encoding', message: '', detail: { file: name } });
  }
}

/** Loose files are added. A folder starts afresh, or one that was dropped twice would be counted twice. */
function withMoreData({ staged, toPickAgain }: Draft, picked: PickedFile[]): Partial<Draft> {
  const fresh = stage(picked);
  if (staged && picked.every(({ found }) => !found)) {
    const names = new Set(picked.map(({ name }) => name));
    const files = inPathOrder([...staged.files.filter(({ name }) => !names.has(name)), ...picked]);
    return { staged: { ...staged, files } };
  }
  const isAwaited =
    toPickAgain?.names[0] === fresh.files[0]!.name && toPickAgain.bytes === totalBytesOf(picked);
  return withData({ staged: { ...fresh, ...(isAwaited && toPickAgain.settings) } });
}

function addCode(open: OpenDraft, files: CodeFile[]): OpenDraft {
  const { draft } = open;
  if (belongElsewhere(draft.job, files))
    return replaceJob(open, withJob(withFiles(newJob('builtin'), files)));
  if (overwritesEdits(draft.job, files)) {
    const name = t('drafts.earlierName', { name: titleOf(draft) });
    void new OpenDraft({ ...draft, name }).save();
    showToast(t('drafts.kept', { name }));
  }
  const job = withFiles(draft.job, files);
  open.change(hasFiles(draft.job) ? { job } : withJob(job));
  return open;
}

/** Adds to the draft on the screen, or else starts one. */
export async function takeFiles(picked: PickedFile[]): Promise<void> {
  if (picked.length === 0) return;
  let open = shownDraft();
  const code = await Promise.all(picked.filter(isCode).map(readCode));
  // Beside code, for a command, or among others of its kind, a .sql file is data.
  const queries = code.length > 0 || open?.draft.job.kind === 'command' ? [] : picked.filter(isQuery);
  const queryFile = queries.length === 1 ? queries[0] : undefined;
  const query = queryFile && (await readCode(queryFile));
  const rest = picked.filter((file) => !isCode(file) && file !== queryFile);
  const suitCommand = await holdNoRecords(rest);
  open ??= new OpenDraft();
  const { job: before, staged } = open.draft;
  if (suitCommand && before.kind === 'builtin' && before.builtin === null && !staged)
    open.change(withJob(commandJob()));
  if (code.length > 0) open = addCode(open, code);
  if (query) {
    const mainName = mainTableOf(open.draft) || undefined;
    open = replaceJob(open, withJob(sqlJob({ text: query.text, mainName })));
  }
  const { draft } = open;
  if (draft.job.kind === 'sql') {
    open.show();
    return takeTables(open, rest);
  }
  const awaited = hasFiles(draft.job) ? draft.job.sides.filter((name) => !datasetFor(draft, name)) : [];
  const { sides = [], data = [] } = Object.groupBy(rest, ({ name }) =>
    runsOnValues(draft.job) || awaited.includes(name) ? 'sides' : 'data',
  );
  if (data.length > 0) open.change((now) => withMoreData(now, data));
  open.show();
  await takeSides(open, sides);
}

/** Each loose file by its name, and each folder by its name and a slash. */
const byTopName = (picked: PickedFile[]): Map<string, PickedFile[]> =>
  Map.groupBy(picked, (file) => file.name.replace(/\/.*/s, '/'));

/** As on the command line, each loose file and each folder is a table. The first is the main data, if there is none. */
export async function takeTables(open: OpenDraft, picked: PickedFile[]): Promise<void> {
  for (const files of byTopName(picked).values()) {
    const { job, staged, dataset } = open.draft;
    if (job.kind !== 'sql') return;
    const { title } = asDataset(files);
    if (!(staged ?? dataset) || title.toLowerCase() === mainTableOf(open.draft).toLowerCase()) {
      const mainName = job.mainName ?? (job.text.trim() ? title : undefined);
      open.change((now) => ({ ...withMoreData({ ...now, staged: null }, files), job: { ...job, mainName } }));
      continue;
    }
    open.change({ job: { ...job, tables: [...new Set([...job.tables, title])] } });
    await storeFurther(open, title, stage(files));
  }
}

export function withoutTable(name: string): (draft: Draft) => Partial<Draft> {
  return ({ job, others }) => ({
    job: job.kind === 'sql' ? { ...job, tables: job.tables.filter((table) => table !== name) } : job,
    others: Object.fromEntries(Object.entries(others).filter(([other]) => other !== name)),
  });
}

/** Each loose file is a side file of its own, and so is each folder. */
export async function takeSides(open: OpenDraft, picked: PickedFile[]): Promise<void> {
  for (const [name, files] of byTopName(picked)) open.change(await setUpSide(open, name, files));
}

function changeCode(change: (job: JobWithFiles) => JobWithFiles): (draft: Draft) => Partial<Draft> {
  return ({ job }) => (hasFiles(job) ? { job: change(job) } : {});
}

export function withSide(name: string): (draft: Draft) => Partial<Draft> {
  return changeCode((job) => ({ ...job, sides: [...new Set([...job.sides, name])] }));
}

/** Streaming programs find a side file in their folder, so it travels with the scripts. Others read a dataset. */
async function setUpSide(
  open: OpenDraft,
  name: string,
  files: PickedFile[],
): Promise<(draft: Draft) => Partial<Draft>> {
  const { kind } = open.draft.job;
  if (kind === 'streaming') {
    const read = await readCode(files[0]!);
    return changeCode((job) => ({
      ...job,
      files: [...job.files.filter((file) => file.name !== read.name), read],
    }));
  }
  await storeFurther(open, name, stage(files));
  return withSide(name);
}

export function without({ place, name }: ListedFile): (draft: Draft) => Partial<Draft> {
  if (place === 'code') return changeCode((job) => withoutFile(job, name));
  if (place === 'side') {
    return (now) => ({
      ...changeCode((job) => ({ ...job, sides: job.sides.filter((side) => side !== name) }))(now),
      others: Object.fromEntries(Object.entries(now.others).filter(([other]) => other !== name)),
    });
  }
  return ({ staged }) => {
    const files = staged?.files.filter((file) => file.name !== name) ?? [];
    return { staged: staged && files.length > 0 ? { ...staged, files } : null };
  };
}

async function contentsOf(draft: Draft, { place, name }: ListedFile): Promise<PickedFile> {
  if (place === 'data') return draft.staged!.files.find((file) => file.name === name)!;
  if (place === 'code')
    return {
      name,
      blob: new Blob([(draft.job as JobWithFiles).files.find((file) => file.name === name)!.text]),
    };
  const response = await fetch(downloadUrl({ dataset: datasetFor(draft, name) })).catch(() => null);
  if (!response?.ok) throw new Refused(UNREACHABLE);
  return { name, blob: await response.blob() };
}

/** Whether the file is small enough to go into the editor. */
export function fitsEditor(draft: Draft, { place, name }: ListedFile): boolean {
  if (place === 'code') return true;
  const stored = useLive.getState().datasets.find(({ id }) => id === datasetFor(draft, name));
  // A command's side may be a folder, which is no one file.
  if (place === 'side' && draft.job.kind === 'command' && stored?.files !== 1) return false;
  const bytes =
    place === 'data' ? draft.staged?.files.find((file) => file.name === name)?.blob.size : stored?.bytes;
  return bytes !== undefined && bytes <= CODE_BYTES_MAX;
}

/** A command's files are all scripts, so they need no role set. */
function withCodeRole(name: string, role: CodeRole | 'script'): (draft: Draft) => Partial<Draft> {
  return changeCode((job) => (job.kind === 'command' || role === 'script' ? job : withRole(job, name, role)));
}

/** The file leaves its old place only once its new one is ready. */
export async function giveRole(open: OpenDraft, listed: ListedFile, role: Role): Promise<void> {
  const { place, name } = listed;
  if (place === 'code' && role !== 'side' && role !== 'data') return open.change(withCodeRole(name, role));
  const file = await contentsOf(open.draft, listed);
  if (role === 'data' || role === 'side') {
    const add =
      role === 'side' ? await setUpSide(open, name, [file]) : (now: Draft) => withMoreData(now, [file]);
    open.change(without(listed));
    return open.change(add);
  }
  const code = await readCode(file);
  open.change(without(listed));
  addCode(open, [code]).change(withCodeRole(name, role));
}
