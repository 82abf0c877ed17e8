// The entry of an exported JavaScript mapper or reducer.
import { isMainThread } from 'node:worker_threads';
import type { ExportedJob } from '../../job/export.ts';
import { main } from './step.ts';

/** `labreduce export` declares this ahead of the bundle. */
declare const EXPORTED: { step: 'map' | 'reduce'; job: ExportedJob };

// The reader of workbooks starts its own file as a thread, and here that is the whole bundle.
await (isMainThread ? main(EXPORTED.step, EXPORTED.job) : import('../../formats/xlsx-thread.ts'));
