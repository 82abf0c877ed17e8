// The table built-ins, as SQL. Stacked steps become one SELECT, which reads the steps before its last as CTEs. Pure.
import type { Column } from '../../formats/typed/table.ts';
import type { TableStep } from '../../job/table-steps.ts';
import { nameKey } from '../text.ts';
import { filter } from './filter.ts';
import { distinct, summarise } from './groups.ts';
import { firstInputs } from './inputs.ts';
import { join } from './join.ts';
import { checkStep, inStep, type Checked } from './params.ts';
import { isBadSql, type CellCheck, type Scope } from './readings.ts';
import { freeName, Passage, selectSql, through, type Field, type Rows, type Select } from './select.ts';
import { sortby, top } from './sort.ts';
import { hidesRowid, storedRows, unitedRows, type NamedTable } from './tables.ts';

export interface StepsQuery {
  sql: string;
  /** What is known of each column of the result. The query may give one as text, as it was written. */
  columns: Column[];
  /** A cell that fails one of these stops the job, or is skipped with its row. */
  checks: CellCheck[];
}

const CTE_NAMES = {
  summarise: 'summary',
  filter: 'filtered',
  sortby: 'sorted',
  top: 'top_rows',
  distinct: 'different',
  join: 'joined',
};

export const stepsToSql = (steps: TableStep[], tables: NamedTable[]): string => writeSteps(steps, tables).sql;

export function writeSteps(steps: TableStep[], tables: NamedTable[], skipsBadRows = false): StepsQuery {
  const checked = steps.map(checkStep);
  const query = new QueryWriter(tables, skipsBadRows, []).write(checked);
  // Rows are skipped as they are read, and only the steps after that show which.
  return skipsBadRows ? new QueryWriter(tables, true, query.checks).write(checked) : query;
}

function resultColumn({ name, column, writtenAs, isValue }: Field): Column {
  const { bytes: _bytes, ranges: _ranges, ...known } = (!isValue && writtenAs) || column;
  return { ...known, name };
}

class QueryWriter {
  readonly #tables: NamedTable[];
  readonly #skipsBadRows: boolean;
  readonly #skipped: CellCheck[];
  readonly #names: Set<string>;
  readonly #ctes: Passage[] = [];
  readonly #checks = new Map<string, CellCheck>();

  constructor(tables: NamedTable[], skipsBadRows: boolean, skipped: CellCheck[]) {
    this.#tables = tables;
    this.#skipsBadRows = skipsBadRows;
    this.#skipped = skipped;
    this.#names = new Set(tables.map(({ name }) => nameKey(name)));
  }

  write(steps: Checked[]): StepsQuery {
    const inputs = this.#tables.map(({ name, input = name }) => input);
    const first = firstInputs(steps, inputs).map((index) => this.#tables[index]!);
    let select = this.#step(steps[0]!, this.#read(first, 't'));
    for (const [index, step] of steps.slice(1).entries())
      select = inStep(index + 1, () =>
        this.#step(step, this.#through(CTE_NAMES[steps[index]!.builtin], select, 't')),
      );

    const items = select.fields.map((field): [string, string] => [
      field.isValue ? field.value() : field.written(),
      field.name,
    ]);
    const last = selectSql(select, items, true);
    const ctes = this.#ctes.toReversed().map((cte) => `${cte.name} as (\n${cte.text()}\n)`);
    return {
      sql: ctes.length > 0 ? `with ${ctes.toReversed().join(',\n')}\n${last}\n` : `${last}\n`,
      columns: select.fields.map(resultColumn),
      checks: [...this.#checks.values()],
    };
  }

  #step(step: Checked, rows: Rows): Select {
    const scope: Scope = {
      dates: step.dates,
      demand: ({ origins }, { isWhole }, demand, otherwiseFails) => {
        // An earlier step may have left the bad rows out.
        if (!isWhole && otherwiseFails && !this.#skipsBadRows) return;
        for (const { table, column } of origins)
          this.#checks.set(JSON.stringify([table, column.name, demand]), { table, column, ...demand });
      },
    };
    switch (step.builtin) {
      case 'summarise':
        return summarise(rows, step, scope);
      case 'filter':
        return filter(rows, step, scope);
      case 'sortby':
        return sortby(rows, step, scope);
      case 'top':
        return top(rows, step, scope);
      case 'distinct':
        return distinct(rows, step);
      case 'join': {
        const right = this.#tables.filter(({ name, input = name }) => input === step.right);
        return join(rows, this.#read(right, 'r'), step);
      }
    }
  }

  #read(tables: NamedTable[], alias: string): Rows {
    if (tables.length === 1) return this.#readOne(tables[0]!, alias);
    const selects = tables.map((table) => ({ ...this.#readOne(table, 't'), clauses: [] }));
    return unitedRows(this.#cte('all_rows', selects), selects, alias);
  }

  #readOne(table: NamedTable, alias: string): Rows {
    const checks = this.#skipped.filter((check) => check.table === table.name);
    if (checks.length === 0 && !hidesRowid(table.table)) return storedRows(table, alias);
    const rows = storedRows(table, 't');
    const tests = checks.map((check) => {
      const { written } = rows.fields.find(({ column }) => column === check.column)!;
      return `not ${isBadSql(written(), check)}`;
    });
    const clauses = tests.length > 0 ? [`where ${tests.join(' and ')}`] : [];
    return this.#through('table_rows', { ...rows, clauses }, alias);
  }

  #through(name: string, select: Select, alias: string): Rows {
    return through(this.#cte(name, [select]), select, alias);
  }

  #cte(name: string, selects: Select[]): Passage {
    this.#ctes.push(new Passage(freeName(name, this.#names), selects));
    return this.#ctes.at(-1)!;
  }
}
