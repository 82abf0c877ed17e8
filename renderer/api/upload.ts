import { create } from 'zustand';
import type { Stored, UploadOptions } from '../../core/api/contract/calls.ts';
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

/** The browser reads each file from disk only as it sends it, so this takes no memory. */
function frame(files: PickedFile[]): Blob {
  const encoder = new TextEncoder();
  return new Blob(
    files.flatMap(({ name, found, truncated, blob }) => {
      const header = encoder.encode(JSON.stringify({ name, found, truncated, bytes: blob.size }));
      const length = new DataView(new ArrayBuffer(4));
      length.setUint32(0, header.length);
      return [length, header, blob];
    }),
  );
}

/** Stores files that are in path order. Only XMLHttpRequest reports an upload's progress. */
export function upload(
  files: PickedFile[],
  options: UploadOptions,
  signal: AbortSignal,
  onProgress?: (sentBytes: number, totalBytes: number) => void,
): Promise<Stored> {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    // A browser reads a bare file straight from the disk, at half the cost of one that is part of a blob.
    const only = files.length === 1 && !files[0]!.found && !files[0]!.truncated ? files[0] : undefined;
    const file = only && { name: only.name, bytes: only.blob.size };
    request.open(
      'POST',
      `/api/upload?${new URLSearchParams({ options: JSON.stringify({ ...options, file }) })}`,
    );
    request.setRequestHeader('authorization', `Bearer ${token}`);
    request.responseType = 'json';
    request.upload.onprogress = ({ loaded, total }) => onProgress?.(loaded, total);
    request.onload = () =>
      request.status < 300 ? resolve(request.response) : reject(new Refused(request.response ?? UNREACHABLE));
    request.onerror = () => reject(new Refused({ code: 'upload-broken', message: '' }));
    request.onabort = () => reject(new Refused({ code: 'upload-cancelled', message: '' }));
    signal.addEventListener('abort', () => request.abort());
    request.send(only?.blob ?? frame(files));
  });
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
  const fixed = { name, startedMs: performance.now(), cancel: () => cancelled.abort() };
  const show = (sentBytes: number, totalBytes: number): void =>
    useUploads.setState({ [id]: { ...fixed, sentBytes, totalBytes } });
  show(0, totalBytesOf(files));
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
