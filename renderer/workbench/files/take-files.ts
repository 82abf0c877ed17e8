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
  newJob,
  runsOnValues,
  withData,
  withJob,
  type CodeFile,
  type Draft,
  type JobWithFiles,
} from '../draft/draft.ts';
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
import { inPathOrder } from './picked-files.ts';

const CODE_BYTES_MAX = 1_000_000;

/** One line of the list of a job's files, by where the draft holds it. */
export interface ListedFile {
  place: 'code' | 'side' | 'data';
  name: string;
}

/** A folder of source code is data. Only loose files are taken for a job's. */
export const isCode = ({ name, found, blob }: PickedFile): boolean =>
  !found && isCodeName(name) && blob.size <= CODE_BYTES_MAX;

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
  open.change(draft.job.kind === 'builtin' ? withJob(job) : { job });
  return open;
}

/** Adds to the draft on the screen, or else starts one. */
export async function takeFiles(picked: PickedFile[]): Promise<void> {
  if (picked.length === 0) return;
  let open = shownDraft();
  const code = await Promise.all(picked.filter(isCode).map(readCode));
  const rest = picked.filter((file) => !isCode(file));
  const suitCommand = await holdNoRecords(rest);
  open ??= new OpenDraft();
  const { job: before, staged } = open.draft;
  if (suitCommand && before.kind === 'builtin' && before.builtin === null && !staged)
    open.change(withJob(commandJob()));
  if (code.length > 0) open = addCode(open, code);
  const { draft } = open;
  const awaited =
    draft.job.kind === 'builtin' ? [] : draft.job.sides.filter((name) => !datasetFor(draft, name));
  const { sides = [], data = [] } = Object.groupBy(rest, ({ name }) =>
    runsOnValues(draft.job) || awaited.includes(name) ? 'sides' : 'data',
  );
  if (data.length > 0) open.change((now) => withMoreData(now, data));
  open.show();
  await takeSides(open, sides);
}

/** Each loose file is a side file of its own, and so is each folder, whose name ends in a slash. */
export async function takeSides(open: OpenDraft, picked: PickedFile[]): Promise<void> {
  for (const [name, files] of Map.groupBy(picked, (file) => file.name.replace(/\/.*/s, '/')))
    open.change(await setUpSide(open, name, files));
}

function changeCode(change: (job: JobWithFiles) => JobWithFiles): (draft: Draft) => Partial<Draft> {
  return ({ job }) => (job.kind === 'builtin' ? {} : { job: change(job) });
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
