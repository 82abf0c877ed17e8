import { CircleAlert, CircleCheck, Info, LoaderCircle, TriangleAlert, type LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import type { SWRResponse } from 'swr';
import type { Rows, TableSchema } from '../../core/api/contract/calls.ts';
import { problemOf } from '../api/client.ts';
import { problemText, t } from '../i18n/index.ts';
import { PHASE_LETTERS } from './canvas.ts';
import { alignment, fitColumns } from './column-layout.ts';
import { Button } from './controls.tsx';
import { QuotaLink } from './quota-link.tsx';

export type Tone = 'good' | 'warn' | 'bad' | 'plain' | 'busy';

const TONE_ICONS = {
  good: CircleCheck,
  warn: TriangleAlert,
  bad: CircleAlert,
  plain: Info,
  busy: LoaderCircle,
};

export function ToneIcon({ tone }: { tone: Tone }): ReactNode {
  const Icon = TONE_ICONS[tone];
  return <Icon className={`tone-icon ${tone} ${tone === 'busy' ? 'spin' : ''}`} />;
}

export function Badge({ tone, children }: { tone: Tone; children: ReactNode }): ReactNode {
  return (
    <span className={`badge ${tone}`}>
      <ToneIcon tone={tone} />
      {children}
    </span>
  );
}

export function Notice({
  tone,
  action,
  children,
}: {
  tone: Tone;
  action?: ReactNode;
  children: ReactNode;
}): ReactNode {
  return (
    <div className={`notice ${tone}`} role={tone === 'bad' ? 'alert' : 'status'}>
      <ToneIcon tone={tone} />
      <div className="grow">{children}</div>
      {action}
    </div>
  );
}

export function ErrorNotice({ error, retry }: { error: unknown; retry?: () => unknown }): ReactNode {
  const problem = problemOf(error);
  const actions = (
    <>
      <QuotaLink problem={problem} />
      {retry && <Button act={retry}>{t('common.retry')}</Button>}
    </>
  );
  return (
    <Notice tone="bad" action={actions}>
      {problemText(problem)}
    </Notice>
  );
}

export function Loading({ children }: { children?: string }): ReactNode {
  return (
    <div className="loading" role="status">
      <ToneIcon tone="busy" />
      {children ?? t('common.loading')}
    </div>
  );
}

/** Shows a call's answer, a spinner while it loads, or its error. */
export function Answered<Data>({
  to,
  children,
}: {
  to: SWRResponse<Data>;
  children: (data: Data) => ReactNode;
}): ReactNode {
  if (to.error) return <ErrorNotice error={to.error} retry={() => to.mutate()} />;
  return to.data === undefined ? <Loading /> : children(to.data);
}

export function Empty({
  icon: Icon,
  title,
  text,
  children,
}: {
  icon: LucideIcon;
  title: string;
  text?: string;
  children?: ReactNode;
}): ReactNode {
  return (
    <div className="empty">
      <Icon />
      <h2>{title}</h2>
      {text && <p>{text}</p>}
      {children && <div className="row">{children}</div>}
    </div>
  );
}

export function Card({
  title,
  step,
  tools,
  className = '',
  children,
}: {
  title: string;
  step?: number;
  tools?: ReactNode;
  className?: string;
  children: ReactNode;
}): ReactNode {
  return (
    <section className={`card ${className}`} aria-label={title}>
      <header className="row">
        {step && <span className="step">{step}</span>}
        <h2>{title}</h2>
        {tools}
      </header>
      {children}
    </section>
  );
}

export function Bar({
  fraction,
  label,
  colour = 'accent',
}: {
  fraction: number;
  label: string;
  colour?: string;
}): ReactNode {
  return (
    <div className="bar" role="progressbar" aria-label={label} aria-valuenow={Math.floor(fraction * 100)}>
      <div style={{ width: `${fraction * 100}%`, background: `var(--${colour})` }} />
    </div>
  );
}

export function Facts({ facts }: { facts: [name: string, value: ReactNode][] }): ReactNode {
  return (
    <dl className="facts">
      {facts.map(([name, value], index) => (
        <div key={index}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

export function BarChart({ bars }: { bars: { name: string; value: number; text: string }[] }): ReactNode {
  const longest = Math.max(...bars.map(({ value }) => Math.abs(value))) || 1;
  return (
    <ol className="bar-chart">
      {bars.map(({ name, value, text }, index) => (
        <li key={index}>
          <span className="clip" title={name}>
            {name}
          </span>
          <span>
            <i
              className={value < 0 ? 'negative' : ''}
              style={{ width: `${(Math.abs(value) / longest) * 100}%` }}
            />
          </span>
          <span className="number">{text}</span>
        </li>
      ))}
    </ol>
  );
}

/** The node's own names for the columns of what is not a table. */
const NODE_COLUMNS = ['key,value', 'file,line,record', 'file,line,text', 'file,bytes'];

export function columnTitle(columns: string[], index: number): string {
  const column = columns[index]!;
  return NODE_COLUMNS.includes(columns.join()) ? t(`rows.${column as 'key'}`) : column;
}

interface RowsTableProps {
  label: string;
  rows: Rows;
  schema?: TableSchema['columns'];
  /** What goes under a column's name. */
  under?: (column: string) => ReactNode;
}

/** A table of a few rows. A long one is a RowBrowser. */
export function RowsTable({ label, rows: page, schema, under }: RowsTableProps): ReactNode {
  const { columns, rows } = page;
  if (rows.length === 0 && !under) return <p className="rows nothing">{t('rows.none')}</p>;
  const fitted = fitColumns(new Map(), page);
  const alignments = columns.map((name) =>
    alignment(fitted.get(name)!, schema?.find((column) => column.name === name)?.kind),
  );
  const cellsOf = (cells: ReactNode[]): ReactNode =>
    cells.map((cell, index) => (
      <td key={index} className={alignments[index]}>
        {cell}
      </td>
    ));
  return (
    <div className="rows" role="group" aria-label={label} tabIndex={0}>
      <table>
        <thead>
          <tr>
            {columns.map((_, index) => (
              <th key={index} className={alignments[index]}>
                {columnTitle(columns, index)}
              </th>
            ))}
          </tr>
          {under && <tr>{cellsOf(columns.map(under))}</tr>}
        </thead>
        <tbody>
          {rows.map((cells, row) => (
            <tr key={row}>{cellsOf(cells)}</tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

/** One entry of a legend. Each has a letter or a pattern as well as its colour. */
export function Swatch({
  kind,
  label,
}: {
  kind: 'map' | 'shuffle' | 'reduce' | 'backup' | 'unused' | 'lost';
  label?: string;
}): ReactNode {
  const isPhase = kind === 'map' || kind === 'shuffle' || kind === 'reduce';
  return (
    <span>
      <i className={`swatch ${kind}`} aria-hidden>
        {isPhase ? PHASE_LETTERS[kind] : kind === 'lost' && '×'}
      </i>
      {label ?? (isPhase ? t(`phase.${kind}`) : t(`legend.${kind}`))}
    </span>
  );
}

/** The tasks of a job of stages are marked with their stage's number, in place of a letter. */
export function StageSwatches(): ReactNode {
  return (['first', 'later'] as const).map((which) => (
    <span key={which}>
      <i className={which === 'first' ? 'swatch map' : 'swatch reduce'} aria-hidden />
      {t(`stages.${which}`)}
    </span>
  ));
}
