import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { JobSummary } from '../../core/api/contract/calls.ts';
import { useCall } from '../api/client.ts';
import { useLive } from '../api/live.ts';
import { formatDuration, formatList, formatNumber } from '../i18n/format.ts';
import { t } from '../i18n/index.ts';
import { Card, Facts } from '../parts/display.tsx';
import { commandJobOf, listedValues } from '../workbench/command/command.ts';
import type { CommandJob } from '../workbench/draft/draft.ts';
import { inputText } from './job-badge.tsx';

type Fact = [name: string, value: ReactNode];

function DatasetLink({ input }: { input: JobSummary['inputs'][number] }): ReactNode {
  const isStored = useLive(({ datasets }) => datasets.some(({ id }) => id === input.dataset));
  if (isStored) return <Link href={`/data/${input.dataset}`}>{inputText(input)}</Link>;
  return input.title === null ? inputText(input) : t('setup.deleted', { name: input.title });
}

/** Limits are given in powers of two, so 1 GB reads as it was typed. */
const sizeText = (bytes: number): string =>
  bytes % 2 ** 30 === 0 ? `${formatNumber(bytes / 2 ** 30)} GB` : `${formatNumber(bytes / 2 ** 20)} MB`;

/** An input, and what this job left out of it. */
function inputFacts(input: JobSummary['inputs'][number]): Fact[] {
  const facts: Fact[] = [[input.name || t('job.input'), <DatasetLink key={input.name} input={input} />]];
  if (input.reading?.exclude?.length) facts.push([t('setup.leftOut'), formatList(input.reading.exclude)]);
  return facts;
}

function optionFacts({ options, runs }: JobSummary, command: CommandJob | undefined): Fact[] {
  const onOrOff = (on: boolean): string => t(on ? 'setup.on' : 'setup.off');
  const own: Fact[] = runs
    ? [
        [t('options.cores'), formatNumber(options.cores ?? 1)],
        [t('setup.timeout'), command?.timeoutMs ? formatDuration(command.timeoutMs) : t('setup.none')],
      ]
    : [
        [
          t('setup.reducers'),
          options.reducers === undefined ? t('common.automatic') : formatNumber(options.reducers),
        ],
        [t('setup.skip'), onOrOff(options.skipBadRecords)],
        [t('setup.stall'), formatDuration(options.stallMs)],
      ];
  return [
    ...own,
    [t('setup.maxPcs'), options.maxPcs === undefined ? t('setup.allPcs') : formatNumber(options.maxPcs)],
    [t('setup.backups'), onOrOff(options.backupTasks)],
    [t('setup.memory'), sizeText(options.memoryBytes)],
    [t('setup.output'), sizeText(options.outputBytesMax)],
  ];
}

const LISTED_MAX = 20;

function valueFacts(command: CommandJob): Fact[] {
  if (command.over === 'files') return [];
  if (command.over === 'grid') return command.grid;
  if (command.over === 'range') return [[t('command.over.range'), command.range]];
  const values = listedValues(command);
  return [
    [
      t('command.over.list'),
      values.slice(0, LISTED_MAX).join(', ') + (values.length > LISTED_MAX ? ', …' : ''),
    ],
  ];
}

function commandFacts({ line, files }: CommandJob): Fact[] {
  return [
    [t('command.line'), <code key="line">{line}</code>],
    ...files.map(({ name }): Fact => [t('role.script'), name]),
  ];
}

/** What can change the answer, for the line under the job's name. */
export function setupInBrief({ sides, params, options, environment }: JobSummary): string[] {
  return [
    ...(environment?.requested ?? []),
    ...sides.map((side) => t('setup.sideNamed', { name: side.name })),
    ...Object.entries(params).map(([name, value]) => `${name}=${value}`),
    ...(options.reducers === undefined ? [] : [`${t('setup.reducers')} ${formatNumber(options.reducers)}`]),
    ...(options.skipBadRecords ? [t('setup.skip')] : []),
  ];
}

function Group({ title, facts }: { title: string; facts: Fact[] }): ReactNode {
  return (
    <Card title={title}>
      {facts.length > 0 ? <Facts facts={facts} /> : <p className="muted">{t('setup.none')}</p>}
    </Card>
  );
}

function Packages({ id }: { id: string }): ReactNode {
  const environment = useCall('environment', { id }).data;
  if (!environment) return null;
  const packages = environment.packages
    .filter(({ kind }) => kind !== 'installer')
    .sort((a, b) => a.name.localeCompare(b.name));
  return (
    <Card title={t('setup.packages')}>
      <div className="stack package-facts">
        <Facts
          facts={[
            [t('setup.requested'), environment.requested.join(', ')],
            [t('setup.platform'), environment.platform],
            [t('setup.environment'), environment.kept ? id : t('setup.deleted', { name: id })],
          ]}
        />
        <details className="package-facts">
          <summary>{t('setup.exact', { number: packages.length })}</summary>
          <Facts facts={packages.map(({ name, version }) => [name, version])} />
        </details>
      </div>
    </Card>
  );
}

/** The SQL that a job of stages runs. */
export function QueryCard({ id }: { id: string }): ReactNode {
  const text = useCall('jobProgram', { id }).data?.code;
  if (!text) return null;
  return (
    <Card title={t('sql.query')} className="query">
      <pre className="log" tabIndex={0}>
        {text.trim()}
      </pre>
    </Card>
  );
}

/** Everything that the job was started with. */
export function JobSetup({ job }: { job: JobSummary }): ReactNode {
  const program = useCall('jobProgram', { id: job.id }).data;
  const command = program?.language === 'command' ? commandJobOf(program) : undefined;
  return (
    <div className="thirds job-setup">
      <Group
        title={t('job.job')}
        facts={[
          ...(command ? commandFacts(command) : [[t('setup.program'), program?.name ?? '–'] satisfies Fact]),
          ...job.inputs.flatMap(inputFacts),
          [t('setup.id'), job.id],
        ]}
      />
      {command ? (
        <Group title={t('command.values')} facts={valueFacts(command)} />
      ) : (
        <Group title={t('setup.params')} facts={Object.entries(job.params)} />
      )}
      <Group title={t('setup.options')} facts={optionFacts(job, command)} />
      {job.stages ? (
        <QueryCard id={job.id} />
      ) : (
        <Group title={t('setup.sides')} facts={job.sides.flatMap(inputFacts)} />
      )}
      {job.environment && <Packages id={job.environment.dataset} />}
    </div>
  );
}
