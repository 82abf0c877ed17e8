import prettyBytes from 'pretty-bytes';
import prettyMs from 'pretty-ms';
import type { ClusterSummary, JobSummary } from '../../../core/api/contract/calls.ts';
import type { Connection } from '../../../core/api/client/connection.ts';
import type { AttemptRecord, JobDetail } from '../../../core/scheduler/types.ts';
import { describeFailure } from '../../client/reconnecting-client.ts';
import { counted, grouped } from '../shared.ts';

const SKIPS_SHOWN_MAX = 5;

export const pcNamer = (cluster: ClusterSummary): ((id: string) => string) => {
  const names = new Map(cluster.pcs.map((pc) => [pc.id, pc.name]));
  return (id) => names.get(id) ?? id;
};

const filesIn = (job: JobSummary): number => job.inputs.reduce((sum, input) => sum + input.files, 0);

function report(job: JobSummary, detail: JobDetail, cluster: ClusterSummary): object {
  const nameOf = pcNamer(cluster);
  const { counters, recordsIn, recordsOut, bytesIn, bytesOut } = job.tally ?? detail.tally;
  return {
    version: 1,
    id: job.id,
    job: job.name,
    state: job.state,
    failure: job.failure,
    durationMs: job.durationMs,
    counters: Object.fromEntries(counters),
    runs: job.runs,
    stages: job.stages,
    files: filesIn(job),
    records: { in: recordsIn, out: recordsOut },
    bytes: { in: bytesIn, out: bytesOut },
    heavyKeys: detail.tally.heavyKeys,
    skipCount: detail.tally.skipCount,
    attempts: detail.attempts.map(({ node, ...attempt }) => ({ pc: nameOf(node), ...attempt })),
    logs: detail.logs.map(({ node, ...log }) => ({ pc: nameOf(node), ...log })),
  };
}

/** What `--report` writes. The skipped records are streamed, as there may be millions. */
export async function* reportText(
  node: Connection,
  job: JobSummary,
  detail: JobDetail,
  cluster: ClusterSummary,
  signal: AbortSignal,
): AsyncGenerator<Uint8Array> {
  const whole = JSON.stringify({ ...report(job, detail, cluster), skipped: [] }, null, 2);
  const end = whole.lastIndexOf(']');
  yield Buffer.from(whole.slice(0, end));
  let comma = '';
  for await (const line of node.lines('skips', { options: { id: job.id }, signal })) {
    yield Buffer.from(`${comma}\n    ${line}`);
    comma = ',';
  }
  yield Buffer.from(`${comma && '\n  '}${whole.slice(end)}\n`);
}

/** No reader can be sure of a header or of totals, so what was decided is said. */
function tableLines({ name, columns, columnCount = 0, leftOut }: JobSummary['inputs'][number]): string[] {
  if (!columns) return [];
  const more = (count: number): string => (count > 0 ? ` and ${grouped(count)} more` : '');
  const lines = [
    `  Columns${name && ` of ${name}`}: ${columns.join(', ')}${more(columnCount - columns.length)}`,
  ];
  if (!leftOut) return lines;
  const rows = leftOut.rows.map(({ file, line, text }) => `    ${file}, line ${line}: ${text}`);
  const unnamed = leftOut.count - rows.length;
  const heading = `  Left out ${counted(leftOut.count, 'row')} of totals, units or notes. --totals keep reads them as data.`;
  return [...lines, heading, ...rows, ...(unnamed > 0 ? [`   ${more(unnamed)}`] : [])];
}

export const pcCount = ({ attempts }: JobDetail): number =>
  Math.max(1, new Set(attempts.filter(({ state }) => state === 'committed').map(({ node }) => node)).size);

export function closingSummary(job: JobSummary, detail: JobDetail): string {
  const { counters, recordsIn, recordsOut, bytesIn, bytesOut } = job.tally ?? detail.tally;
  const { skipCount, skipped = [] } = detail.tally;
  const stages = job.stages ? `, in ${counted(job.stages.length, 'stage')}` : '';
  const lines = [
    `${job.name} finished in ${prettyMs(Math.round(job.durationMs ?? 0))} on ${counted(pcCount(detail), 'PC')}${stages}.`,
    `  In:  ${counted(filesIn(job), 'file')}, ${prettyBytes(bytesIn)}, ${counted(recordsIn, 'record')}`,
    ...job.inputs.flatMap(tableLines),
    `  Out: ${prettyBytes(bytesOut)}, ${counted(recordsOut, 'record')}`,
    ...counters.map(([name, value]) => `  ${name}: ${Number.isInteger(value) ? grouped(value) : value}`),
  ];
  if (skipCount > 0) {
    lines.push(`Skipped ${counted(skipCount, 'bad record')}. --report FILE lists them.`);
    lines.push(...skipped.slice(0, SKIPS_SHOWN_MAX).map(describeFailure));
  }
  return lines.join('\n');
}

const taskName = ({ kind, stage, task }: AttemptRecord): string =>
  stage === undefined ? `${kind} ${task}` : `stage ${stage + 1} task ${task}`;

/** Each line starts with its task, and with its PC where there is more than one. */
export function logText(detail: JobDetail, cluster: ClusterSummary): string {
  const nameOf = pcNamer(cluster);
  const attempts = new Map(detail.attempts.map((attempt) => [attempt.id, attempt]));
  const texts = Map.groupBy(detail.logs, (log) => log.attempt);
  const lines = [...texts].flatMap(([id, pieces]) => {
    const attempt = attempts.get(id);
    const source = [attempt ? taskName(attempt) : id, cluster.pcs.length > 1 && nameOf(pieces[0]!.node)];
    const text = pieces.map((piece) => piece.text).join('');
    return text
      .replace(/\n$/, '')
      .split('\n')
      .map((line) => `[${source.filter(Boolean).join(' on ')}] ${line}`);
  });
  return lines.join('\n');
}
