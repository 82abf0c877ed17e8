// This folder is the UI's only way to the node: typed calls (here), the event stream (live.ts),
// uploads (upload.ts), and signing in and out (identity.ts).
import { useEffect, useId, useState } from 'react';
import useSWR, { type SWRConfiguration, type SWRResponse } from 'swr';
import type { Problem } from '../../core/errors.ts';
import type { DownloadOptions } from '../../core/api/contract/calls.ts';
import type { Answer, CallName, Input } from './calls.ts';

/** An error from the node, or one that the page makes itself, as when the node cannot be reached. */
export class Refused extends Error implements Problem {
  readonly code: string;
  readonly detail: Problem['detail'];

  constructor({ code, message, detail }: Problem) {
    super(message);
    this.code = code;
    this.detail = detail;
  }
}

export const UNREACHABLE: Problem = { code: 'node-unreachable', message: '' };

export function problemOf(error: unknown): Problem {
  if (error instanceof Refused) return error;
  return { code: 'unexpected', message: error instanceof Error ? error.message : String(error) };
}

/** Moves the token out of the address, where a projector or a bookmark would give it away. */
function takeToken(): boolean {
  const given = new URLSearchParams(location.hash.slice(1)).get('token');
  if (given === null) return false;
  // What one person left unsaved must not become the next one's draft.
  if (given.split('.')[3] !== sessionStorage.getItem('token')?.split('.')[3]) sessionStorage.clear();
  sessionStorage.setItem('token', given);
  history.replaceState(null, '', '#/');
  return true;
}

takeToken();
addEventListener('hashchange', () => takeToken() && location.reload());

export const token = sessionStorage.getItem('token') ?? '';

export function post(name: string, input: unknown, signal?: AbortSignal): Promise<Response> {
  return fetch(`/api/${name}`, {
    signal,
    method: 'POST',
    headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json' },
    body: JSON.stringify(input),
  }).catch(() => Promise.reject(new Refused(UNREACHABLE)));
}

export async function call<Name extends CallName>(
  name: Name,
  input: Input<Name>,
  signal?: AbortSignal,
): Promise<Answer<Name>> {
  const response = await post(name, input, signal);
  const body: unknown = await response.json();
  if (!response.ok) throw new Refused(body as Problem);
  return body as Answer<Name>;
}

/** An answer is asked for when its input changes, and not again by itself. */
export const ONCE = { revalidateOnFocus: false, shouldRetryOnError: false };

/** The answer to a call, kept while it is on screen. With a null input, nothing is asked. */
export function useCall<Name extends CallName>(
  name: Name,
  input: Input<Name> | null,
  options?: SWRConfiguration<Answer<Name>>,
): SWRResponse<Answer<Name>, unknown> {
  return useSWR<Answer<Name>>(input && [name, input], () => call(name, input!), {
    ...ONCE,
    dedupingInterval: 200,
    ...options,
  });
}

/** For a call that reads a whole dataset. Unmounting aborts it, so give the component a `key` for each input. */
export function useScan<Name extends CallName>(
  name: Name,
  input: Input<Name>,
): SWRResponse<Answer<Name>, unknown> {
  const [gone] = useState(() => new AbortController());
  useEffect(() => () => gone.abort(), [gone]);
  return useSWR([name, input, useId()], () => call(name, input, gone.signal), ONCE);
}

export function streamUrl(name: 'download' | 'skips' | 'runOutput', options: object): string {
  return `/api/${name}?${new URLSearchParams({ options: JSON.stringify(options), token })}`;
}

export const downloadUrl = (options: DownloadOptions): string => streamUrl('download', options);

/** A browser reports a refused download without the reason, so this asks first and reads only the answer's start. */
export async function requireDownloadable(url: string): Promise<void> {
  const response = await fetch(url).catch(() => Promise.reject(new Refused(UNREACHABLE)));
  if (!response.ok) throw new Refused((await response.json()) as Problem);
  await response.body?.cancel();
}
