import * as z from 'zod';

export const DRAFTS_MAX = 100;

const id = z.uuid();

/** What the list shows of a draft. */
export const draftLabelSchema = z.object({
  name: z.string().max(255),
  kind: z.string().max(40),
  /** A submitted job has the same contents, so this draft may be deleted to make room for a new one. */
  spare: z.boolean(),
});

export interface DraftSummary extends z.infer<typeof draftLabelSchema> {
  id: string;
  at: number;
  revision: number;
}

export const draftCallSchemas = {
  drafts: z.object({}),
  draft: z.object({ id }),
  saveDraft: draftLabelSchema.extend({
    id,
    /** The revision that the window changed, or 0 for a new draft. */
    base: z.int().min(0),
    /** Identifies the window, so that it can save again even if it missed the answer to its last save. */
    writer: id,
    /** The draft itself, which only the page reads. */
    text: z.string(),
  }),
  removeDraft: z.object({ id }),
};

export interface DraftAnswers {
  /** The caller's own, the latest first. */
  drafts: DraftSummary[];
  draft: { revision: number; text: string } | null;
  /** Null if another window has changed the draft since `base`. Nothing is written then. */
  saveDraft: DraftSummary | null;
  removeDraft: null;
}
