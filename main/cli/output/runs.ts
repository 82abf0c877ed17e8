// Delivers a command's runs, and says how they went.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import prettyMs from 'pretty-ms';
import type { JobSummary } from '../../../core/api/contract/calls.ts';
import type { RunsNews, RunSummary } from '../../../core/api/contract/run-calls.ts';
import type { Connection } from '../../../core/api/client/connection.ts';
import { UserError } from '../../../core/errors.ts';
import { lastWordsOf } from '../../../core/formats/runs/last-words.ts';
import { formFor } from '../../../core/api/contract/saved-forms.ts';
import { download, requireWritable, runsGoInFolder, saveFile, saveFiles } from '../../client/save.ts';
import { counted, grouped, KEPT_RESULT_BYTES_MAX, print, say } from '../shared.ts';
import type { OutputFlags } from './deliver.ts';

const LAST_LINES = 3;

export function checkRunOutputs({ output, parts, report }: OutputFlags): void {
  if (parts) throw new UserError('bad-output', 'Runs have no parts. Save their files with -o FOLDER.');
  if (report) requireWritable(report);
  if (!output) return;
  if (!runsGoInFolder(output)) return requireWritable(output);
  if (existsSync(output) && !existsSync(`${output}/.`))
    throw new UserError(
      'bad-output',
      `${output} is a file. Give a folder, or a name that ends in .csv or .txt.`,
    );
  requireWritable(join(output, 'file'));
}

/** Resolves with whether all of the result is now synced to files. */
export async function writeRuns(
  node: Connection,
  job: JobSummary,
  { output, print: prints }: OutputFlags,
  embedded: boolean,
  signal: AbortSignal,
): Promise<boolean> {
  const dataset = job.result!;
  const { files, name, bytes } = await node.call('dataset', { dataset }, signal);
  const named = output !== undefined && runsGoInFolder(output) ? output : undefined;
  // With no node, the files would be gone when this command ends.
  const folder = named ?? (embedded && files > 0 ? `job-${job.id}` : undefined);
  let synced = files === 0;
  if (folder !== undefined)
    synced = await saveFiles(node, dataset, folder, signal, bytes > KEPT_RESULT_BYTES_MAX);
  if (output !== undefined && named === undefined) {
    synced = (await saveFile(output, download(node, { dataset, ...formFor(output) }, signal))) && synced;
  } else if (prints) {
    async function* printed(): AsyncGenerator<Uint8Array> {
      for await (const block of download(node, { dataset }, signal)) {
        synced = false;
        yield block;
      }
    }
    await print(printed());
  } else synced = false;
  if (files > 0 && folder !== undefined) say(`Saved ${counted(files, 'file')} in ${folder}.`);
  else if (files > 0)
    say(`The runs wrote ${counted(files, 'file')}. Save them with: labreduce get ${name} -o FOLDER`);
  // Only a result that nobody has named is ever deleted.
  return synced && name === `job-${job.id}`;
}

/** Runs that failed in the same words are listed together. */
function failureLines(failed: RunSummary[]): string[] {
  const told = Map.groupBy(failed, ({ failure, errors, output }) =>
    [failure!.message, ...lastWordsOf(errors.trim() ? errors : output, LAST_LINES)].join('\n    '),
  );
  return [...told].map(([words, runs]) => `  ${runs.map(({ label }) => label).join(', ')}: ${words}`);
}

const andMore = (shown: unknown[], count: number, advice = ''): string[] =>
  count > shown.length ? [`  and ${grouped(count - shown.length)} more.${advice}`] : [];

function newsLines({ failed, noted, notedCount }: RunsNews, failedCount: number): string[] {
  return [
    ...noted.flatMap(({ label, notes }) => notes.map(({ message }) => `  ${label}: ${message}`)),
    ...andMore(noted, notedCount),
    ...(failed.length > 0 ? ['Failed:'] : []),
    ...failureLines(failed),
    ...andMore(failed, failedCount, ' A table, as from -o runs.csv, lists them all.'),
  ];
}

const took = (ms: number): string => prettyMs(Math.round(ms));

/** Says how the runs went, and throws unless all is well. */
export async function summariseRuns(
  node: Connection,
  job: JobSummary,
  pcs: number,
  embedded: boolean,
  signal: AbortSignal,
): Promise<void> {
  const { id, name } = job;
  const { total, succeeded, failed } = job.runs!;
  const [news, times] = await Promise.all([
    node.call('runsNews', { id }, signal),
    // These are in the job's report, which may be on PCs that are off.
    node.call('runs', { id }, signal).catch(() => undefined),
  ]);
  const left = total - succeeded - failed;
  const rest = [failed > 0 && `${grouped(failed)} failed`, left > 0 && `${grouped(left)} not run`].filter(
    Boolean,
  );
  const lines = [
    `${name}: ${grouped(succeeded)} of ${counted(total, 'run')} succeeded${rest.map((part) => `, ${part}`).join('')}, in ${took(job.durationMs ?? 0)} on ${counted(pcs, 'PC')}.`,
    ...(times && left < total
      ? [
          `  Work: ${took(times.workMs)}, of which ${times.repeatedMs >= 1 ? took(times.repeatedMs) : 'none'} was done twice.`,
        ]
      : []),
    ...newsLines(news, failed),
  ];
  say(lines.join('\n'));
  const faults = news.clashes.map(({ name: path, labels }) => `${labels.join(' and ')} both wrote ${path}.`);
  if (faults.length > 0) {
    faults.push(...andMore(faults, news.clashCount));
    faults.push(
      'Each such file is kept, in a folder named after its run. Give them names of their own, as with {.}.',
    );
  }
  if (succeeded < total) {
    const next = embedded
      ? 'No node is running to keep this job. With one, `labreduce retry` makes only the runs that are missing.'
      : `Make the missing runs with: labreduce retry ${id}`;
    faults.push(`${job.failure?.message ?? 'The job was cancelled.'} ${next}`);
  }
  if (faults.length > 0) throw new UserError('runs-incomplete', faults.join('\n'));
}
