import { ifNotIn, type Completion, type CompletionSource } from '@codemirror/autocomplete';
import { PostgreSQL, schemaCompletionSource, SQLDialect } from '@codemirror/lang-sql';
import type { Extension } from '@codemirror/state';
import { EditorView, placeholder } from '@codemirror/view';
import { useEffect, useRef, useState, type ComponentProps, type ReactNode } from 'react';
import { t } from '../../i18n/index.ts';
import Editor from '../forms/editor.tsx';
import { namesUsed, sqlName } from './query-text.ts';
import type { Table } from './tables.ts';

const KEYWORDS =
  `all and anti any as asc asof between by case cast cross cube desc distinct else end except exclude
  exists filter first following from full group grouping having ilike in inner intersect interval is join last lateral
  left like limit natural not null nulls offset on or order outer over partition pivot preceding qualify range recursive
  replace right rollup rows select semi sets then unbounded union unpivot using values when where window with`.split(
    /\s+/,
  );
const FUNCTIONS =
  `avg coalesce count date_diff date_trunc dense_rank lag lead length lower max median min nullif
  quantile_cont rank regexp_extract regexp_matches round row_number stddev strftime string_agg substring sum trim
  try_cast upper written`.split(/\s+/);

/** PostgreSQL's own lists have hundreds of words that no SELECT uses, and many are common names of columns. */
const DUCKDB = SQLDialect.define({
  ...PostgreSQL.spec,
  caseInsensitiveIdentifiers: true,
  keywords: KEYWORDS.join(' '),
  builtin: FUNCTIONS.join(' '),
  types: '',
});

const WORDS: Completion[] = [...KEYWORDS, ...FUNCTIONS].map((label) => ({ label }));

function completionOf(name: string, detail: string, boost: number): Completion {
  return { label: name, apply: sqlName(name), detail, boost };
}

/** A bare name is a table, or a column of a table that the query has. Before it has any, every known column is offered. */
function bareNames(tables: () => Table[]): CompletionSource {
  return ifNotIn(['String', 'LineComment', 'BlockComment'], (context) => {
    const { state, pos } = context;
    const line = state.doc.lineAt(pos);
    const before = line.text.slice(0, pos - line.from);
    const isQuoted = before.split('"').length % 2 === 0;
    const typed = (isQuoted ? /"[^"]*$/ : /[\p{L}\p{N}_]*$/u).exec(before)![0];
    const head = before.slice(0, before.length - typed.length);
    if (/([.$]|\bas\s+)$/i.test(head) || /^\d/.test(typed) || (!typed && !context.explicit)) return null;
    const used = namesUsed(
      state.doc.toString(),
      tables().map(({ name }) => name),
    );
    const columns = /\b(from|join)\s+$/i.test(head)
      ? []
      : tables()
          .filter(({ name }) => used.length === 0 || used.includes(name))
          .flatMap((table) => table.columns);
    const options = [
      ...columns.map(({ name, type }) => completionOf(name, type.toLowerCase(), 2)),
      ...tables().map(({ name }) => completionOf(name, t('format.csv').toLowerCase(), 1)),
    ];
    const from = pos - typed.length;
    // A word that is whole gets no list, which would take the Enter that ends its line.
    const isWhole = [...options, ...WORDS].some(({ label }) => label.toLowerCase() === typed.toLowerCase());
    if (isWhole && !context.explicit) return null;
    if (!isQuoted) return { from, options: [...options, ...WORDS] };
    // The editor has typed the closing quote already.
    const quoted = options.map((option) => ({ ...option, apply: option.label.replaceAll('"', '""') }));
    return { from: from + 1, options: quoted };
  });
}

/** The columns after `table.` or `alias.` */
function qualifiedNames(tables: () => Table[]): CompletionSource {
  return (context) => {
    if (!context.matchBefore(/\.\w*/)) return null;
    const schema = Object.fromEntries(
      tables().map(({ name, columns }) => [
        name.replaceAll('.', '\\.'),
        columns.map((column) => completionOf(column.name, column.type.toLowerCase(), 2)),
      ]),
    );
    return schemaCompletionSource({ dialect: DUCKDB, schema })(context);
  };
}

function languageOf(tables: () => Table[]): Extension {
  return [
    DUCKDB.language,
    [bareNames, qualifiedNames].map((source) => DUCKDB.language.data.of({ autocomplete: source(tables) })),
    placeholder(t('sql.placeholder')),
    EditorView.lineWrapping,
  ];
}

export default function SqlEditor({
  tables,
  ...rest
}: { tables: Table[] } & ComponentProps<typeof Editor>): ReactNode {
  // A new source of completions would close the list that is open, so the sources look the tables up.
  const latest = useRef(tables);
  useEffect(() => void (latest.current = tables), [tables]);
  const [language] = useState(() => languageOf(() => latest.current));
  return <Editor {...rest} language={language} />;
}
