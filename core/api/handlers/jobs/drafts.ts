// The editor's drafts, in a folder for each account on this PC. Browser storage is lost when the node's port changes.
import { hash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { writeFile } from 'atomically';
import pLimit from 'p-limit';
import * as z from 'zod';
import { UserError } from '../../../errors.ts';
import { callGroup, type Caller, type CallGroup } from '../../server/call-group.ts';
import {
  draftCallSchemas,
  draftLabelSchema,
  DRAFTS_MAX,
  type DraftAnswers,
  type DraftSummary,
} from '../../contract/draft-calls.ts';

const DRAFT_BYTES_MAX = 4_000_000;

const savedSchema = draftLabelSchema.extend({
  version: z.literal(1),
  id: z.string(),
  at: z.number(),
  revision: z.int(),
  writer: z.string(),
  text: z.string(),
});
type Saved = z.infer<typeof savedSchema>;

const pathOf = (folder: string, id: string): string => join(folder, `${id}.json`);
const summaryOf = ({ version: _v, writer: _w, text: _t, ...summary }: Saved): DraftSummary => summary;

function read(path: string): Saved | null {
  return existsSync(path) ? savedSchema.parse(JSON.parse(readFileSync(path, 'utf8'))) : null;
}

function list(folder: string): DraftSummary[] {
  const names = existsSync(folder) ? readdirSync(folder).filter((name) => name.endsWith('.json')) : [];
  const summaries = names.flatMap((name) => {
    try {
      return summaryOf(read(join(folder, name))!);
    } catch {
      // A damaged file, or a later version's, is left as it is and must not hide the others.
      return [];
    }
  });
  return summaries.sort((a, b) => b.at - a.at);
}

function makeRoom(folder: string): void {
  const drafts = list(folder);
  if (drafts.length < DRAFTS_MAX) return;
  const oldest = drafts.findLast(({ spare }) => spare);
  if (oldest) return rmSync(pathOf(folder, oldest.id));
  const message = `You have ${DRAFTS_MAX} drafts, which is the most. Delete one to make room.`;
  throw new UserError('too-many-drafts', message, { count: DRAFTS_MAX });
}

async function save(
  folder: string,
  { base, ...draft }: z.infer<typeof draftCallSchemas.saveDraft>,
): Promise<DraftSummary | null> {
  if (Buffer.byteLength(draft.text) > DRAFT_BYTES_MAX)
    throw new UserError('draft-too-large', 'A draft holds at most 4 MB of code. Remove a file.');
  const path = pathOf(folder, draft.id);
  const last = read(path);
  if (last && last.revision !== base && last.writer !== draft.writer) return null;
  if (!last) makeRoom(folder);
  const saved: Saved = { version: 1, ...draft, at: Date.now(), revision: (last?.revision ?? base) + 1 };
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  await writeFile(path, JSON.stringify(saved), { mode: 0o600 });
  return summaryOf(saved);
}

export function draftCalls(home: string): CallGroup {
  // Administrators share one id, so the account's name counts too.
  const folderOf = ({ person, signedIn }: Caller): string =>
    join(home, 'drafts', hash('sha256', signedIn ? person.id : `${person.id} ${person.name}`).slice(0, 24));
  const oneAtATime = pLimit(1);
  return callGroup<typeof draftCallSchemas, DraftAnswers>(draftCallSchemas, {
    drafts: (_, caller) => oneAtATime(() => list(folderOf(caller))),
    draft: ({ id }, caller) => oneAtATime(() => read(pathOf(folderOf(caller), id))),
    saveDraft: (draft, caller) => oneAtATime(() => save(folderOf(caller), draft)),
    removeDraft: ({ id }, caller) =>
      oneAtATime(() => (rmSync(pathOf(folderOf(caller), id), { force: true }), null)),
  });
}
