import { useState, type ReactNode } from 'react';
import { t } from '../i18n/index.ts';
import { Button } from './controls.tsx';

const PAGE_ROWS = 30;

interface Props<Item> {
  title: string;
  tools: ReactNode;
  /** Goes between the title and the table. */
  above?: ReactNode;
  items: Item[];
  order(this: void, a: NoInfer<Item>, b: NoInfer<Item>): number;
  /** What the filter looks through. */
  textOf(this: void, item: Item): string;
  /** A further filter, which has its control among the tools. */
  keeps?(this: void, item: Item): boolean;
  headings: string[];
  /** The headings that stand over numbers. */
  numeric: string[];
  empty: ReactNode;
  /** Gives rows a checkbox, in a cell that `children` puts first. */
  picking?: Picking<Item>;
  children(this: void, item: Item, checkbox: ReactNode): ReactNode;
}

interface Picking<Item> {
  /** Undefined for an item that cannot be picked. */
  idOf(this: void, item: Item): string | undefined;
  nameOf(this: void, item: Item): string;
  /** What can be done with the picked items. Those that the filter hides are not among them. */
  actions(this: void, picked: Item[]): ReactNode;
}

export const newestFirst = (a: { at: number }, b: { at: number }): number => b.at - a.at;

/** A page that is one table. */
export function ListPage<Item>({
  title,
  tools,
  above,
  items,
  order,
  textOf,
  keeps = () => true,
  headings,
  numeric,
  empty,
  picking,
  children,
}: Props<Item>): ReactNode {
  const [filter, setFilter] = useState('');
  const [shown, setShown] = useState(PAGE_ROWS);
  const found = items
    .filter((item) => keeps(item) && textOf(item).toLowerCase().includes(filter.trim().toLowerCase()))
    .sort(order);
  const [pickedIds, setPickedIds] = useState<ReadonlySet<string | undefined>>(new Set());
  const pickable = found.filter((item) => picking?.idOf(item) !== undefined);
  const isPicked = (item: Item): boolean => pickedIds.has(picking!.idOf(item));
  const picked = pickable.filter(isPicked);
  const checkbox = (label: string, some: Item[]): ReactNode => {
    const ids = new Set(some.map(picking!.idOf));
    return (
      <input
        type="checkbox"
        aria-label={label}
        disabled={some.length === 0}
        checked={some.length > 0 && some.every(isPicked)}
        onChange={({ target }) =>
          setPickedIds(target.checked ? pickedIds.union(ids) : pickedIds.difference(ids))
        }
      />
    );
  };
  const checkboxOf = (item: Item): ReactNode =>
    picking &&
    checkbox(
      t('common.pick', { name: picking.nameOf(item) }),
      picking.idOf(item) === undefined ? [] : [item],
    );
  return (
    <div className="page">
      <header className="row">
        <h1 className="grow">{title}</h1>
        {items.length > 0 && (
          <>
            {picked.length > 0 && picking!.actions(picked)}
            <input
              type="search"
              aria-label={t('common.filter')}
              placeholder={t('common.filter')}
              value={filter}
              onChange={({ target }) => setFilter(target.value)}
            />
            {tools}
          </>
        )}
      </header>
      {above}
      <div className="card list">
        {items.length === 0 ? (
          empty
        ) : (
          <table>
            <thead>
              <tr>
                {picking && <th className="picks">{checkbox(t('common.pickAll'), pickable)}</th>}
                {headings.map((heading) => (
                  <th key={heading} className={numeric.includes(heading) ? 'numeric' : undefined}>
                    {heading}
                  </th>
                ))}
              </tr>
            </thead>
            <tbody>
              {found
                .slice(0, shown)
                .map((item) => children(item, picking && <td className="picks">{checkboxOf(item)}</td>))}
            </tbody>
          </table>
        )}
        {items.length > 0 && found.length === 0 && (
          <p className="nothing">{filter ? t('rows.noMatch', { text: filter }) : t('rows.noneKept')}</p>
        )}
      </div>
      {found.length > shown && (
        <Button act={() => setShown(shown + PAGE_ROWS)}>{t('common.showMore')}</Button>
      )}
    </div>
  );
}
