// The drafts that this window has open, and how each gets to the node without overwriting another window's work.
import { createContext, use } from 'react';
import { navigate } from 'wouter/use-hash-location';
import { create, createStore, useStore } from 'zustand';
import type { DraftSummary } from '../../../core/api/contract/draft-calls.ts';
import { call } from '../../api/client.ts';
import { useLive } from '../../api/live.ts';
import { t } from '../../i18n/index.ts';
import { showToast } from '../../parts/toasts.ts';
import { programOf } from '../command/command.ts';
import { runsFile } from '../files/streaming.ts';
import { draftOf, draftsOfEditor, dropFilesExcept, keepFiles, textOf } from './draft-text.ts';
import { newDraft, runsOnValues, stepsOf, type Change, type Draft, type Job } from './draft.ts';

export const NAME_LENGTH_MAX = 200;
const RETRY_MS = 2000;

/** What the node has not confirmed. It is in sessionStorage, which outlives a reload. */
interface Unsaved {
  base: number;
  writer: string;
  text: string;
}

interface State {
  draft: Draft;
  /** `blank` has never been changed, and is not worth saving. */
  saving: 'blank' | 'saving' | 'saved' | 'failed';
  error?: unknown;
}

export const useDraftList = create<{ drafts: DraftSummary[] }>(() => ({ drafts: [] }));

const opened = new Map<string, OpenDraft>();
const otherWindows = new BroadcastChannel('drafts');
const unsavedKey = (id: string): string => `unsaved ${id}`;

/** The browser's files would outlast a window that is closed without signing out. */
const browserKeeps = (): boolean => !useLive.getState().session.signedIn;

export const addressOf = (id: string): string => `/new/${id}`;

function titleOfJob(job: Job): string | null | undefined {
  if (job.kind === 'sql') return t('sql.query');
  if (job.kind === 'builtin') {
    const later = stepsOf(job)
      .slice(1)
      .map(({ builtin }) => builtin);
    return job.builtin && [job.builtin, ...later].map((name) => t(`builtin.${name}.title`)).join(' → ');
  }
  if (job.kind !== 'command') return job.files[0]?.name;
  return (
    job.files.find(({ name }) => runsFile(job.line, name))?.name ?? programOf(job.line) ?? t('kind.command')
  );
}

export function titleOf({ name, job, staged, toPickAgain, dataset }: Draft): string {
  const stored = useLive.getState().datasets?.find(({ id }) => id === dataset);
  const ofData = !runsOnValues(job) && ((staged ?? toPickAgain?.settings)?.name ?? stored?.title);
  const made = [titleOfJob(job), ofData].filter(Boolean).join(' · ');
  return (name.trim() || made || t('drafts.untitled')).slice(0, NAME_LENGTH_MAX);
}

export class OpenDraft {
  readonly store;
  id: string;
  /** The draft on which a change of kind started this one. */
  cameFrom?: OpenDraft;
  #revision = 0;
  #writer: string = crypto.randomUUID();
  #spare = false;
  #changes = 0;
  #sending: Promise<void> | undefined;

  constructor(draft = newDraft(), id: string = crypto.randomUUID()) {
    this.id = id;
    this.store = createStore<State>(() => ({ draft, saving: 'blank' }));
    opened.set(id, this);
  }

  /** An id that the node does not know gives a blank draft. */
  static async load(id: string): Promise<OpenDraft> {
    const known = opened.get(id);
    if (known) return known;
    const unsaved = JSON.parse(sessionStorage.getItem(unsavedKey(id)) ?? 'null') as Unsaved | null;
    const saved = unsaved ? { ...unsaved, revision: unsaved.base } : await call('draft', { id });
    const draft = saved ? await draftOf(id, saved.text) : undefined;
    if (opened.has(id)) return opened.get(id)!;
    const open = new OpenDraft(draft, id);
    open.#revision = saved?.revision ?? 0;
    if (unsaved) {
      open.#writer = unsaved.writer;
      void open.save();
    } else if (saved) open.store.setState({ saving: 'saved' });
    return open;
  }

  get draft(): Draft {
    return this.store.getState().draft;
  }

  get isShown(): boolean {
    return location.hash === `#${addressOf(this.id)}`;
  }

  get isUnsaved(): boolean {
    return ['saving', 'failed'].includes(this.store.getState().saving);
  }

  show(options?: { replace: boolean }): void {
    if (!this.isShown) navigate(addressOf(this.id), options);
  }

  readonly change: Change = (change) => {
    const { draft } = this;
    this.store.setState({ draft: { ...draft, ...(typeof change === 'function' ? change(draft) : change) } });
    void this.save();
  };

  /** `spare` marks a draft that holds nothing but what a job or a template has. A failed save is retried. */
  save({ spare = false } = {}): Promise<void> {
    if (opened.get(this.id) !== this) return Promise.resolve();
    this.#spare = spare;
    this.#changes++;
    this.#noteUnsaved();
    if (!this.isUnsaved) this.store.setState({ saving: 'saving' });
    return (this.#sending ??= this.#send());
  }

  /** Takes up what another window has saved, unless this one has changes of its own. */
  async follow(revision: number): Promise<void> {
    if (revision === this.#revision || this.isUnsaved) return;
    const changes = this.#changes;
    const saved = await call('draft', { id: this.id });
    const draft = saved && (await draftOf(this.id, saved.text));
    if (!draft || changes !== this.#changes || saved.revision <= this.#revision) return;
    this.#revision = saved.revision;
    this.store.setState({ draft, saving: 'saved' });
  }

  async remove(): Promise<void> {
    opened.delete(this.id);
    await this.#sending;
    sessionStorage.removeItem(unsavedKey(this.id));
    await call('removeDraft', { id: this.id });
    otherWindows.postMessage(null);
    await refreshDrafts();
  }

  #noteUnsaved(): void {
    const unsaved: Unsaved = { base: this.#revision, writer: this.#writer, text: textOf(this.draft) };
    try {
      sessionStorage.setItem(unsavedKey(this.id), JSON.stringify(unsaved));
    } catch {
      // The draft is too large for sessionStorage. Remove the older copy, which a reload would restore over newer work.
      sessionStorage.removeItem(unsavedKey(this.id));
    }
  }

  async #send(): Promise<void> {
    try {
      for (let sent = -1; sent !== this.#changes && opened.has(this.id);) {
        sent = this.#changes;
        if (!(await this.#sendOnce())) this.#branch();
      }
      sessionStorage.removeItem(unsavedKey(this.id));
      this.store.setState({ saving: 'saved', error: undefined });
    } catch (error) {
      this.store.setState({ saving: 'failed', error });
      setTimeout(() => this.isUnsaved && this.save({ spare: this.#spare }), RETRY_MS);
    }
    this.#sending = undefined;
  }

  async #sendOnce(): Promise<boolean> {
    const { id, draft } = this;
    const label = { name: titleOf(draft), kind: draft.job.kind, spare: this.#spare };
    const text = textOf(draft);
    const [saved] = await Promise.all([
      call('saveDraft', { id, ...label, base: this.#revision, writer: this.#writer, text }),
      browserKeeps() && keepFiles(id, draft),
    ]);
    if (!saved) return false;
    if (this.#revision === 0) void refreshDrafts();
    this.#revision = saved.revision;
    useDraftList.setState(({ drafts }) => ({
      drafts: [saved, ...drafts.filter((other) => other.id !== id)],
    }));
    otherWindows.postMessage(null);
    return true;
  }

  /** Another window saved first. Its version keeps the id, and this window's continues as a new draft. */
  #branch(): void {
    const wasShown = this.isShown;
    sessionStorage.removeItem(unsavedKey(this.id));
    opened.delete(this.id);
    this.id = crypto.randomUUID();
    opened.set(this.id, this);
    this.#revision = 0;
    this.change((now) => ({ name: t('drafts.copyName', { name: titleOf(now) }) }));
    if (wasShown) this.show({ replace: true });
    showToast(t('drafts.branched', { name: this.draft.name }));
  }
}

/** The list stays as it was while the node is away. */
async function refreshDrafts(): Promise<DraftSummary[] | undefined> {
  try {
    const drafts = await call('drafts', {});
    useDraftList.setState({ drafts });
    await Promise.all(drafts.flatMap(({ id, revision }) => opened.get(id)?.follow(revision) ?? []));
    return drafts;
  } catch {
    return undefined;
  }
}

/** Call this whenever the node has been reached. */
export async function findDrafts(): Promise<void> {
  await navigator.locks.request('drafts', async () => {
    if (!browserKeeps()) return;
    const earlier = localStorage.getItem('draft');
    const moved = earlier ? draftsOfEditor(earlier).map((draft) => new OpenDraft(draft)) : [];
    await Promise.all(moved.map((open) => open.save()));
    if (!moved.some((open) => open.isUnsaved)) localStorage.removeItem('draft');
  });
  const unsaved = Object.keys(sessionStorage).filter((key) => key.startsWith(unsavedKey('')));
  await Promise.allSettled(unsaved.map((key) => OpenDraft.load(key.slice(unsavedKey('').length))));
  const drafts = await refreshDrafts();
  if (drafts && browserKeeps())
    await dropFilesExcept([...drafts.map(({ id }) => id), ...opened.keys()]).catch(() => {});
}

export function shownDraft(): OpenDraft | undefined {
  return [...opened.values()].find((open) => open.isShown);
}

export const DraftContext = createContext<OpenDraft | null>(null);

export const useOpenDraft = (): OpenDraft => use(DraftContext)!;

/** The change goes to this draft even if another is on the screen by then. */
export function useDraft(): [Draft, Change] {
  const open = useOpenDraft();
  return [useStore(open.store, ({ draft }) => draft), open.change];
}

otherWindows.onmessage = () => void refreshDrafts();
// A BroadcastChannel does not reach another browser or the desktop app.
addEventListener('focus', () => opened.size > 0 && void refreshDrafts());
addEventListener('beforeunload', (event) => {
  if ([...opened.values()].some(({ store }) => store.getState().saving === 'failed')) event.preventDefault();
});
