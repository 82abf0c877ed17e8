import { useVirtualizer } from '@tanstack/react-virtual';
import { ArrowDown, ArrowUp, ChevronLeft, ChevronRight } from 'lucide-react';
import { useEffect, useRef, useState, type ReactNode } from 'react';
import type { CallInput, Rows, TableSchema } from '../../core/api/contract/calls.ts';
import { useCall, useScan } from '../api/client.ts';
import { formatNumber } from '../i18n/format.ts';
import { t } from '../i18n/index.ts';
import { Button } from '../parts/controls.tsx';
import { Answered, columnTitle, ErrorNotice, Loading } from '../parts/display.tsx';
import { useDebounced } from '../parts/hooks.ts';
import { usePalette } from '../preferences.ts';
import { alignment, fitColumns, trackOf, type Column } from '../parts/column-layout.ts';

/** A browser cannot scroll through millions of rows one by one, so the scroll bar covers this many at a time. */
const SECTION_ROWS = 100_000;
const FETCH_ROWS = 200;
const MATCHES_MAX = 1000;
const SCROLLING_MS = 40;

/** The columns of `page`, fitted to every page so far. */
function useColumns(page: Rows): (Column & { name: string; title: string })[] {
  const [known, setKnown] = useState(() => ({ page, seen: fitColumns(new Map(), page) }));
  const seen = known.page === page ? known.seen : fitColumns(known.seen, page);
  if (known.page !== page) setKnown({ page, seen });
  // Keys with no values are plain lines.
  if (page.columns.join() === 'key,value' && seen.get('value')!.width === 0)
    return [{ ...seen.get('key')!, name: 'key', title: t('rows.text') }];
  return page.columns.map((name, index) => ({
    ...seen.get(name)!,
    name,
    title: columnTitle(page.columns, index),
  }));
}

type Schema = TableSchema['columns'] | undefined;
type Sort = CallInput<'rows'>['sort'];

interface Sorting {
  sort: Sort;
  onSort(this: void, sort: Sort): void;
}

/** Each click goes on to the next of: smallest first, largest first, and the table's own order. */
function SortButton({ column, title, sort, onSort }: Sorting & { column: string; title: string }): ReactNode {
  const own = sort?.column === column ? sort : undefined;
  const Arrow = own?.descending ? ArrowDown : ArrowUp;
  return (
    <button
      type="button"
      title={t('rows.sortBy', { column: title })}
      onClick={() => onSort(own?.descending ? undefined : { column, descending: Boolean(own) })}
    >
      <span className="clip">{title}</span>
      <Arrow />
    </button>
  );
}

function sortState(sort: Sort, column: string): 'ascending' | 'descending' | undefined {
  if (sort?.column !== column) return undefined;
  return sort.descending ? 'descending' : 'ascending';
}

interface TableProps {
  /** The rows in and around sight. */
  page: Rows;
  schema: Schema;
  firstRow: number;
  count: number;
  rowAt(this: void, row: number): string[] | undefined;
  onSight?(this: void, row: number): void;
  /** Passing a new object scrolls to its row, even if it is the same row. */
  goal?: { row: number };
  sorting?: Sorting;
}

function VirtualTable({
  page,
  schema,
  firstRow,
  count,
  rowAt,
  onSight,
  goal,
  sorting,
}: TableProps): ReactNode {
  const scroller = useRef<HTMLDivElement>(null);
  const rowHeight = usePalette(({ rem }) => Math.round(rem * 2.1));
  const virtualizer = useVirtualizer({
    count,
    getScrollElement: () => scroller.current,
    estimateSize: () => rowHeight,
    overscan: 6,
  });
  useEffect(() => virtualizer.measure(), [rowHeight]);
  const items = virtualizer.getVirtualItems();
  const top = firstRow + (items[0]?.index ?? 0);
  useEffect(() => onSight?.(top), [top, onSight]);
  useEffect(() => {
    if (goal) scroller.current!.scrollTop = (goal.row - firstRow) * rowHeight;
  }, [goal]);
  const columns = useColumns(page).map((column) => ({
    ...column,
    align: alignment(column, schema?.find(({ name }) => name === column.name)?.kind),
  }));
  const tracks = columns.map((column, index) => trackOf(column, column.title, index === columns.length - 1));
  const numbering = `${formatNumber(firstRow + count).length * 0.6 + 1.6}em`;
  const style = { gridTemplateColumns: [numbering, ...tracks].join(' '), height: rowHeight };
  return (
    <div
      ref={scroller}
      className="rows virtual"
      role="table"
      aria-label={t('rows.table')}
      aria-rowcount={count + 1}
      tabIndex={0}
    >
      <div role="row" aria-rowindex={1} className="heading" style={style}>
        <span role="columnheader">#</span>
        {columns.map((column, index) => (
          <span
            key={index}
            role="columnheader"
            className={column.align}
            aria-sort={sortState(sorting?.sort, column.name)}
          >
            {sorting ? <SortButton column={column.name} title={column.title} {...sorting} /> : column.title}
          </span>
        ))}
      </div>
      <div role="rowgroup" style={{ height: virtualizer.getTotalSize() }}>
        {items.map(({ index, start }) => {
          const cells = rowAt(firstRow + index);
          return (
            <div
              key={index}
              role="row"
              aria-rowindex={index + 2}
              aria-busy={!cells}
              style={{ ...style, translate: `0 ${start}px` }}
            >
              <span role="rowheader">{formatNumber(firstRow + index + 1)}</span>
              {columns.map((column, place) => (
                <span key={place} role="cell" className={column.align} title={cells?.[place]}>
                  {cells?.[place]}
                </span>
              ))}
            </div>
          );
        })}
      </div>
    </div>
  );
}

interface Props {
  dataset: string;
  total: number;
  /** Only a table whose columns are known can be sorted. */
  schema: Schema;
}

function AllRows({ dataset, total, schema, sample }: Props & { sample: Rows }): ReactNode {
  const [sort, setSort] = useState<Sort>();
  const [goal, setGoal] = useState({ row: 0 });
  const [inSight, setInSight] = useState(0);
  // Each fetch overlaps the next by half, so one always covers the screen.
  const start = useDebounced(inSight - (inSight % (FETCH_ROWS / 2)), SCROLLING_MS);
  const fetched = useCall('rows', { dataset, start, count: FETCH_ROWS, sort }, { revalidateIfStale: false });
  const [held, setHeld] = useState({ start: 0, sort, ...sample });
  if (fetched.data && (fetched.data.rows !== held.rows || sort !== held.sort))
    setHeld({ start, sort, ...fetched.data });
  const firstRow = goal.row - (goal.row % SECTION_ROWS);
  const count = Math.min(SECTION_ROWS, total - firstRow);
  const go = (row: number): void => setGoal({ row: Math.max(0, Math.min(Math.floor(row), total - 1)) });
  const onSort = (next: Sort): void => {
    setSort(next);
    go(0);
  };
  return (
    <>
      {fetched.error !== undefined && <ErrorNotice error={fetched.error} retry={() => fetched.mutate()} />}
      <VirtualTable
        page={held}
        schema={schema}
        firstRow={firstRow}
        count={count}
        rowAt={(row) => (held.sort === sort ? held.rows[row - held.start] : undefined)}
        onSight={setInSight}
        goal={goal}
        sorting={schema ? { sort, onSort } : undefined}
      />
      <footer className="row">
        <small className="grow">
          {count === total
            ? t('count.rows', { count: total })
            : t('rows.range', {
                from: formatNumber(firstRow + 1),
                to: formatNumber(firstRow + count),
                total: formatNumber(total),
              })}
        </small>
        {count < total && (
          <>
            <Button
              look="quiet"
              icon={ChevronLeft}
              aria-label={t('rows.earlier')}
              disabled={firstRow === 0}
              act={() => go(firstRow - SECTION_ROWS)}
            />
            <Button
              look="quiet"
              icon={ChevronRight}
              aria-label={t('rows.later')}
              disabled={firstRow + count === total}
              act={() => go(firstRow + count)}
            />
          </>
        )}
        <input
          type="number"
          min={1}
          max={total}
          aria-label={t('rows.goTo')}
          placeholder={t('rows.goTo')}
          onChange={({ target }) => go(Number(target.value) - 1)}
        />
      </footer>
    </>
  );
}

function Matches({ dataset, schema, text }: Omit<Props, 'total'> & { text: string }): ReactNode {
  const found = useScan('search', { dataset, text, count: MATCHES_MAX });
  if (found.isLoading) return <Loading>{t('rows.searching')}</Loading>;
  return (
    <Answered to={found}>
      {(matches) => {
        const count = matches.rows.length;
        if (count === 0)
          return (
            <p className="rows nothing" role="status">
              {t('rows.noMatch', { text })}
            </p>
          );
        return (
          <>
            <VirtualTable
              page={matches}
              schema={schema}
              firstRow={0}
              count={count}
              rowAt={(row) => matches.rows[row]}
            />
            <small role="status">
              {t(count === MATCHES_MAX ? 'rows.firstMatches' : 'rows.matches', { count })}
            </small>
          </>
        );
      }}
    </Answered>
  );
}

/** A dataset of any length, or its rows that hold some text. */
export function RowBrowser({ dataset, total, schema, search }: Props & { search: string }): ReactNode {
  const first = useCall('rows', total > 0 ? { dataset, start: 0, count: FETCH_ROWS } : null);
  if (total === 0) return <p className="rows nothing">{t('rows.none')}</p>;
  if (search) return <Matches key={search} {...{ dataset, schema }} text={search} />;
  return <Answered to={first}>{(sample) => <AllRows {...{ dataset, total, schema, sample }} />}</Answered>;
}
