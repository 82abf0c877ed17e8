// Saves hand-ins, each in a folder of its own. Other people chose these names, so none is trusted as a path.
import { existsSync, readFileSync } from 'node:fs';
import { extname, join } from 'node:path';
import type { Connection } from '../../core/api/client/connection.ts';
import type { DatasetSummary } from '../../core/api/contract/calls.ts';
import { fromFrames } from '../../core/api/contract/frames.ts';
import { formFor } from '../../core/api/contract/saved-forms.ts';
import { download, saveFile } from './save.ts';
import type { Content } from './staged-files.ts';

export const TABLE_FILE = 'hand-ins.csv';
const ABOUT_FILE = 'hand-in.json';
/** At up to four bytes each, these fit the 255 bytes that file systems allow. */
const NAME_CHARACTERS_MAX = 50;

/** One file's or folder's name that every system accepts, and that is not hidden. */
function safeName(name: string): string {
  const plain = name
    .toWellFormed()
    .normalize()
    .replaceAll(/[\p{Cc}\p{Cf}<>:"/\\|?*]/gu, '_');
  const ending = extname(plain).slice(0, 10);
  const characters = Array.from(plain);
  const short = characters.length > NAME_CHARACTERS_MAX + 10;
  return (
    (short ? characters.slice(0, NAME_CHARACTERS_MAX).join('') + ending.toWellFormed() : plain)
      .replaceAll(/^[. ]|[. ]$/g, '_')
      .replace(/^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$))/i, '_') || '_'
  );
}

/** Gives out the names in one folder. They differ even where letter case is ignored. */
export class FolderNames {
  readonly #taken: Set<string>;
  readonly #folders = new Map<string, { name: string; inside: FolderNames }>();

  constructor(reserved: string[] = []) {
    this.#taken = new Set(reserved);
  }

  take(wanted: string, isFree: (name: string) => boolean = () => true): string {
    const safe = safeName(wanted);
    for (let copy = 1; ; copy++) {
      const name = copy === 1 ? safe : `${safe} (${copy})`;
      if (this.#taken.has(name.toLowerCase()) || !isFree(name)) continue;
      this.#taken.add(name.toLowerCase());
      return name;
    }
  }

  /** For a `/`-separated path. */
  takePath(path: string): string {
    const slash = path.indexOf('/');
    if (slash < 0) return this.take(path);
    const top = path.slice(0, slash);
    const folder = this.#folders.get(top) ?? { name: this.take(top), inside: new FolderNames() };
    this.#folders.set(top, folder);
    return join(folder.name, folder.inside.takePath(path.slice(slash + 1)));
  }
}

/** A folder that holds anything else, such as an earlier hand-in with its marks, is left alone. */
export function isFolderFor(folder: string, { id }: DatasetSummary): boolean {
  if (!existsSync(folder)) return true;
  try {
    return (JSON.parse(readFileSync(join(folder, ABOUT_FILE), 'utf8')) as { dataset: string }).dataset === id;
  } catch {
    return false;
  }
}

const asJson = (value: unknown): string[] => [`${JSON.stringify(value, null, 2)}\n`];

/** Files that an earlier collection saved stay as they are. `ending` is that of the result's file. */
export async function saveHandIn(
  node: Connection,
  dataset: DatasetSummary,
  folder: string,
  ending: string | undefined,
  signal: AbortSignal,
): Promise<void> {
  const save = async (path: string, content: Content): Promise<void> => {
    if (!existsSync(join(folder, path))) await saveFile(join(folder, path), content, false);
  };
  const job =
    dataset.job === null || dataset.isJobForgotten
      ? null
      : await node.call('job', { id: dataset.job }, signal);
  const about = {
    dataset: dataset.id,
    person: dataset.owner.name,
    at: new Date(dataset.at).toISOString(),
    job: job && { id: job.id, name: job.name, durationMs: job.durationMs, options: job.options },
  };
  await save(ABOUT_FILE, asJson(about));

  const saveCode = async (id: string, params: object): Promise<void> => {
    await save('params.json', asJson(params));
    const { name, language, code, sources } = await node.call('jobProgram', { id }, signal);
    const names = new FolderNames();
    const files = [...sources];
    // These keep their commands apart from their scripts.
    if (language === 'command' || language === 'streaming')
      files.push({ name: `${language}.json`, text: code });
    else if (files.length === 0) files.push({ name: language === 'sql' ? 'query.sql' : name, text: code });
    for (const file of files) await save(join('code', names.takePath(file.name)), [file.text]);
  };
  const saveData = async (): Promise<void> => {
    if (job) {
      const name = `result${ending ?? (dataset.isTable ? '.csv' : '.txt')}`;
      await save(name, download(node, { dataset: dataset.id, ...formFor(name) }, signal));
    }
    if (job && !job.runs) return;
    const names = new FolderNames();
    for await (const file of fromFrames(download(node, { dataset: dataset.id, as: 'files' }, signal)))
      await save(join('files', names.takePath(file.name)), file.bytes);
  };
  // The code is worth having without the result, and the result without the code.
  const saved = await Promise.allSettled([job && saveCode(job.id, job.params), saveData()]);
  for (const outcome of saved) if (outcome.status === 'rejected') throw outcome.reason;
}
