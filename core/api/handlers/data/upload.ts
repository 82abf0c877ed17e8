// The handlers of the local API's calls: data/ for datasets, jobs/ for jobs, and room/ for PCs and settings.
// This one imports files as a dataset.
import { mkdtempDisposable } from 'node:fs/promises';
import { join } from 'node:path';
import * as z from 'zod';
import { UserError } from '../../../errors.ts';
import { importFiles } from '../../../formats/index.ts';
import {
  readOptionsSchema,
  type FileStream,
  type Matches,
  type ReadOptions,
} from '../../../formats/types.ts';
import { remember } from '../../../remember.ts';
import { saltOf } from '../../../storage/catalog/admins.ts';
import type { Caller } from '../../server/call-group.ts';
import type { Stored } from '../../contract/calls.ts';
import { asOneFrame, fromFrames } from '../../contract/frames.ts';
import { fromForm } from '../../contract/form.ts';
import { Batches, batchSchema, type SendNext } from './batches.ts';
import type { EnvironmentRef } from '../../../job/environments/types.ts';
import { receiveEnvironment } from './environments.ts';
import type { NodeServices } from '../../server/services.ts';
import { namesIn } from '../../../formats/concatenate.ts';
import { readingForAppend } from './versions.ts';
import { parquetReader } from './table-work.ts';
import { granteeNamesSchema } from '../../contract/grantees.ts';
import { storeDataset, type Storing } from './store.ts';

export type Imported = Stored & { matches: Matches };

export async function storeFiles(
  services: NodeServices,
  files: AsyncIterable<FileStream>,
  {
    name,
    share,
    cutFrom,
    copiesLater,
    existing,
    ...options
  }: { name: string | null; reading: ReadOptions; enoughBytes?: number } & Storing,
  caller: Caller,
): Promise<Imported> {
  let matches!: Matches;
  const onMatches = (found: Matches): void => void (matches = found);
  const stored = await storeDataset(
    services,
    name,
    caller,
    (folder, onChunk, signal, extended) =>
      importFiles(files, {
        ...options,
        ...(extended && {
          reading: readingForAppend(extended, options.reading),
          earlierColumns: namesIn(extended.contents),
        }),
        folder,
        freeBytes: () => services.freeBytes(),
        signal,
        onChunk,
        salt: saltOf(caller.person),
        onMatches,
        parquetReader: parquetReader(services, { ...caller, signal }),
      }),
    { share, cutFrom, copiesLater, existing, isFormatChosen: options.reading.format !== undefined },
  );
  return { ...stored, matches };
}

/** Refuses the files just as storing them would. */
async function checkFiles(
  services: NodeServices,
  files: AsyncIterable<FileStream>,
  reading: ReadOptions,
  caller: Caller,
): Promise<null> {
  const { signal } = caller;
  await using folder = await mkdtempDisposable(join(services.scratchFolder, 'import-'));
  const [freeBytes, onChunk] = [() => services.freeBytes(), async () => {}];
  await importFiles(files, {
    reading,
    folder: folder.path,
    freeBytes,
    signal,
    onChunk,
    checkOnly: true,
    parquetReader: parquetReader(services, caller),
  });
  return null;
}

/** The `options` query parameter of `POST /api/upload`. With no name, the dataset lasts for one job. */
export const uploadSchema = z.object({
  name: z.string().nullable(),
  reading: readOptionsSchema,
  share: granteeNamesSchema.optional(),
  /** For an input with no name, whose sender waits for the job: one copy is enough to start with. */
  copiesLater: z.boolean().optional(),
  /** What to do if the caller has a dataset of that name. */
  existing: z.enum(['append', 'replace']).optional(),
  /** With this, the body is one bare file, and not frames. */
  file: z.object({ name: z.string(), bytes: z.int().min(0) }).optional(),
  /** With this, the body is a form that holds some of the files. An upload's batches share their `ticket`. */
  batch: batchSchema.optional(),
  /** Reads the files for their problems, and stores nothing. */
  checkOnly: z.boolean().optional(),
  /** The files are an environment's, as `receiveEnvironment` takes them. */
  environment: z.boolean().optional(),
  /** The sender's name for this upload, to cancel it by. */
  ticket: z.uuid().optional(),
});
export type UploadOptions = z.input<typeof uploadSchema>;

type Received = Imported | EnvironmentRef | null;

const TICKETS_MAX = 256;

/** A ticket means nothing in another person's hands. */
const keyOf = (ticket: string, { person }: Caller): string => `${person.id} ${ticket}`;

/** A client that hangs up cannot know whether its upload was stored, so it cancels by ticket and is told. */
export class Uploads {
  readonly #services: NodeServices;
  readonly #byTicket = new Map<string, { cancel: AbortController; dataset: Promise<string | null> }>();
  readonly #batches = new Batches<Received>();

  constructor(services: NodeServices) {
    this.#services = services;
  }

  receive(
    { file, batch, ...options }: UploadOptions,
    caller: Caller,
    body: AsyncIterable<Uint8Array>,
  ): Promise<Received | SendNext> {
    if (!batch) return this.#import(options, caller, fromFrames(file ? asOneFrame(file, body) : body));
    const key = keyOf(options.ticket ?? '', caller);
    return this.#batches.receive(key, { ...batch, files: fromForm(body) }, caller.signal, (files, signal) =>
      this.#import(options, { ...caller, signal }, files),
    );
  }

  #import(
    { checkOnly, environment, ticket, ...target }: Omit<UploadOptions, 'file' | 'batch'>,
    caller: Caller,
    files: AsyncGenerator<FileStream>,
  ): Promise<Received> {
    if (environment) return receiveEnvironment(this.#services, files, caller);
    if (checkOnly) return checkFiles(this.#services, files, target.reading, caller);
    if (!ticket) return storeFiles(this.#services, files, target, caller);
    const key = keyOf(ticket, caller);
    if (this.#byTicket.has(key)) throw new UserError('upload-cancelled', 'The upload was cancelled.');
    const cancel = new AbortController();
    const signal = AbortSignal.any([caller.signal, cancel.signal]);
    const storing = storeFiles(this.#services, files, target, { ...caller, signal });
    this.#remember(
      key,
      cancel,
      storing.then(
        ({ dataset }) => dataset,
        () => null,
      ),
    );
    return storing;
  }

  /** Resolves with the dataset's id if it was already stored. A cancel may arrive before its upload. */
  cancel(ticket: string, caller: Caller): Promise<string | null> {
    const key = keyOf(ticket, caller);
    if (!this.#byTicket.has(key)) this.#remember(key, new AbortController(), Promise.resolve(null));
    const { cancel, dataset } = this.#byTicket.get(key)!;
    cancel.abort();
    this.#batches.abandon(key);
    return dataset;
  }

  #remember(key: string, cancel: AbortController, dataset: Promise<string | null>): void {
    remember(this.#byTicket, key, { cancel, dataset }, TICKETS_MAX);
  }
}
