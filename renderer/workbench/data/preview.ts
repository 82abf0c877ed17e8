import { useEffect, useState } from 'react';
import type { ReadOptions } from '../../../core/formats/types.ts';
import { call, problemOf, Refused } from '../../api/client.ts';
import { useLive } from '../../api/live.ts';
import { totalBytesOf, upload, type PickedFile } from '../../api/upload.ts';
import { holdsUncutFiles } from '../../data/describe.ts';
import { VERBATIM } from '../command/command.ts';
import { pathOf, type ReadProblem } from './file-choices.ts';
import { firstPart } from './first-part.ts';
import { isArchiveName } from '../files/packed-names.ts';

const TYPING_MS = 150;
/** Up to this size, all the files are checked up front. Larger inputs are checked only after a failure. */
const CHECKED_BYTES_MAX = 64 * 2 ** 20;

/** Picked files or a stored dataset's id, and how to read them. */
export interface Input {
  source: PickedFile[] | string;
  reading: ReadOptions;
}

export interface Sample {
  /** A dataset that holds at least the start of the input. */
  dataset?: string;
  error?: unknown;
  pending?: boolean;
  /** The latest refusal. It stays while newer options are being tried. */
  finding?: ReadProblem;
}

type Read = (input: Input, stale: AbortSignal) => Promise<string | undefined>;

/** Runs `read` again when the input, or `variant`, has changed. */
function useReading(input: Input | null, read: Read, variant = ''): Sample {
  const source = input?.source;
  const key = JSON.stringify([input?.reading, variant]);
  const [last, setLast] = useState<Sample & { source?: Input['source']; key?: string }>({});
  useEffect(() => {
    if (!input) return undefined;
    const stale = new AbortController();
    const settle = (found: Sample): unknown => stale.signal.aborted || setLast({ source, key, ...found });
    const timer = setTimeout(
      () =>
        void read(input, stale.signal).then(
          (dataset) => settle({ dataset }),
          (error: unknown) =>
            settle({ error, finding: { problem: problemOf(error), reading: input.reading } }),
        ),
      TYPING_MS,
    );
    return () => {
      clearTimeout(timer);
      stale.abort();
      setLast(({ source: earlier, finding }) => ({ source: earlier, finding }));
    };
  }, [source, key]);
  if (!input) return {};
  if (last.source !== source) return { pending: true };
  return last.key === key ? last : { pending: true, finding: last.finding };
}

const readFirstPart: Read = async ({ source, reading }, stale) => {
  if (typeof source === 'string') return call('readAgain', { dataset: source, reading }, stale);
  const leftOut = new Set(reading.exclude?.map(pathOf));
  const kept = source.filter(({ name }) => !leftOut.has(name));
  if (kept.length === 0) throw new Refused({ code: 'all-excluded', message: '' });
  const part = await firstPart(kept, reading);
  if (part.length === 0) throw new Refused({ code: 'no-preview', message: '' });
  stale.throwIfAborted();
  const { dataset } = await upload(part, { name: null, reading }, stale);
  // If this call fails, the node deletes the unnamed dataset later.
  stale.addEventListener('abort', () => void call('remove', { dataset }).catch(() => {}));
  return dataset;
};

/** Has the node read the first part of an input, just as it would read it all. */
export function usePreview(given: Input | null): Sample {
  const input = given && { ...given, reading: { ...given.reading, types: undefined, dates: undefined } };
  const isUncut = useLive(({ datasets }) =>
    datasets.some((each) => each.id === input?.source && holdsUncutFiles(each)),
  );
  const asStored = typeof input?.source === 'string' && !isUncut && JSON.stringify(input.reading) === '{}';
  const sample = useReading(asStored ? null : input, readFirstPart);
  return asStored ? { dataset: input.source as string } : sample;
}

/** Has the node read all the picked files as the job would, so that every problem file is found at once. */
export function useCheck(input: Input, wanted: ReadOptions, hasFailed: boolean): Sample {
  const files = typeof input.source === 'string' ? [] : input.source;
  const holdsSeveral = files.length > 1 || files.some(({ name }) => isArchiveName(name));
  const isDue = holdsSeveral && (hasFailed || totalBytesOf(files) <= CHECKED_BYTES_MAX);
  const check: Read = async ({ reading }, stale) => {
    await upload(files, { name: null, reading: readingToStore(reading, wanted), checkOnly: true }, stale);
    return undefined;
  };
  return useReading(isDue ? input : null, check, JSON.stringify(wanted));
}

/** The dataset outlives the job, so it keeps the hidden files that this job would leave out. */
export function readingToStore(reading: ReadOptions, wanted: ReadOptions): ReadOptions {
  if (wanted.verbatim) return VERBATIM;
  const given = Object.entries(reading).filter(([, value]) => value !== undefined);
  return { ...wanted, skipHidden: undefined, ...Object.fromEntries(given) };
}
