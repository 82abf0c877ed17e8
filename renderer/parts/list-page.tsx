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
  children(this: void, item: Item): ReactNode;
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
  children,
}: Props<Item>): ReactNode {
  const [filter, setFilter] = useState('');
  const [shown, setShown] = useState(PAGE_ROWS);
  const found = items
    .filter((item) => keeps(item) && textOf(item).toLowerCase().includes(filter.trim().toLowerCase()))
    .sort(order);
  return (
    <div className="page">
      <header className="row">
        <h1 className="grow">{title}</h1>
        {items.length > 0 && (
          <>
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
                {headings.map((heading) => (
                  <th key={heading} className={numeric.includes(heading) ? 'numeric' : undefined}>
                    {heading}
                  </th>
                ))}
              </tr>
            </thead>
            <tbody>{found.slice(0, shown).map(children)}</tbody>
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
