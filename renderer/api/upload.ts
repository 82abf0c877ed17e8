import { create } from 'zustand';
import type { SendNext, Stored, UploadOptions } from '../../core/api/contract/calls.ts';
import { call, Refused, token, UNREACHABLE } from './client.ts';

export interface PickedFile {
  /** The `/`-separated path within the dataset. */
  name: string;
  /** The end of `name` that was found by looking into a folder. The node leaves out litter there. */
  found?: string;
  blob: Blob;
  /** `blob` is only the file's first lines. */
  truncated?: boolean;
}

export interface Upload {
  name: string;
  sentBytes: number;
  totalBytes: number;
  startedMs: number;
  cancel(): void;
}

export const useUploads = create<Record<string, Upload>>(() => ({}));

/** A browser keeps all of a request's files open, and a system allows it only so many. */
const BATCH_FILES_MAX = 500;

/** A browser sends a form's files straight from the disk. As parts of one blob, they take several times as long. */
function formOf(files: PickedFile[]): FormData {
  const form = new FormData();
  for (const { name, found, truncated, blob } of files)
    form.append(encodeURIComponent(JSON.stringify({ name, found, truncated, bytes: blob.size })), blob);
  return form;
}

/** Only XMLHttpRequest reports an upload's progress. */
function post<Answer>(
  body: Blob | FormData,
  options: UploadOptions,
  signal: AbortSignal,
  onProgress: (share: number) => void,
): Promise<Answer> {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    const abort = (): void => request.abort();
    request.open('POST', `/api/upload?${new URLSearchParams({ options: JSON.stringify(options) })}`);
    request.setRequestHeader('authorization', `Bearer ${token}`);
    request.responseType = 'json';
    request.upload.onprogress = ({ loaded, total }) => onProgress(total && loaded / total);
    request.onload = () =>
      request.status < 300 ? resolve(request.response) : reject(new Refused(request.response ?? UNREACHABLE));
    request.onerror = () => reject(new Refused({ code: 'upload-broken', message: '' }));
    request.onabort = () => reject(new Refused({ code: 'upload-cancelled', message: '' }));
    request.onloadend = () => signal.removeEventListener('abort', abort);
    signal.addEventListener('abort', abort);
    request.send(body);
  });
}

/** Stores files that are in path order. */
export async function upload(
  files: PickedFile[],
  options: UploadOptions,
  signal: AbortSignal,
  onProgress?: (sentBytes: number) => void,
): Promise<Stored> {
  const { name, found, truncated, blob } = files[0]!;
  if (files.length === 1 && !found && !truncated) {
    const file = { name, bytes: blob.size };
    return post(blob, { ...options, file }, signal, (share) => onProgress?.(share * blob.size));
  }
  const ticket = options.ticket ?? crypto.randomUUID();
  for (let index = 0, sentBytes = 0; ; index++) {
    const end = (index + 1) * BATCH_FILES_MAX;
    const some = files.slice(end - BATCH_FILES_MAX, end);
    const [batch, bytes] = [{ index, last: end >= files.length }, totalBytesOf(some)];
    const answer = await post<Stored | SendNext>(
      formOf(some),
      { ...options, ticket, batch },
      signal,
      (share) => onProgress?.(sentBytes + share * bytes),
    );
    if (answer !== 'send-next') return answer;
    sentBytes += bytes;
  }
}

/** Undoes an interrupted upload, which the node may have received in full. Returns only if nothing was stored. */
async function undoUpload(ticket: string, name: string, { existing }: UploadOptions): Promise<void> {
  try {
    const dataset = await call('cancelUpload', { ticket });
    if (!dataset) return;
    // Deleting what was appended to or replaced would take more than the upload brought.
    if (!existing) await call('remove', { dataset });
  } catch {
    throw new Refused({ code: 'upload-in-doubt', message: '', detail: { name } });
  }
  if (existing) throw new Refused({ code: 'upload-too-late', message: '', detail: { name } });
  throw new Refused({ code: 'upload-undone', message: '', detail: { name } });
}

/** Stores a dataset. Its progress is on every page, so that the user can look around meanwhile. */
export async function store(files: PickedFile[], options: UploadOptions): Promise<Stored> {
  const name = options.name ?? files[0]!.name;
  const id = crypto.randomUUID();
  const cancelled = new AbortController();
  const totalBytes = totalBytesOf(files);
  const fixed = { name, totalBytes, startedMs: performance.now(), cancel: () => cancelled.abort() };
  const show = (sentBytes: number): void => useUploads.setState({ [id]: { ...fixed, sentBytes } });
  show(0);
  try {
    return await upload(files, { ...options, ticket: id }, cancelled.signal, show);
  } catch (error) {
    const unanswered = error instanceof Refused && ['upload-cancelled', 'upload-broken'].includes(error.code);
    if (unanswered) await undoUpload(id, name, options);
    throw error;
  } finally {
    useUploads.setState(({ [id]: _ended, ...others }) => others, true);
  }
}

export function totalBytesOf(files: PickedFile[]): number {
  return files.reduce((sum, { blob }) => sum + blob.size, 0);
}

addEventListener('beforeunload', (event) => {
  if (Object.keys(useUploads.getState()).length > 0) event.preventDefault();
});
