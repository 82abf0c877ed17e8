// Plans a query and runs its tasks one after another in this process, beside one DuckDB that has the whole tables.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { sealParquet } from '../../../core/formats/typed/parquet-chunk.ts';
import { jobOptionsSchema } from '../../../core/job/types.ts';
import { Database } from '../../../core/sql/database.ts';
import { inspect } from '../../../core/sql/planner/inspect.ts';
import { planQuery } from '../../../core/sql/planner/plan.ts';
import { runQuery } from '../../../core/sql/tasks/query.ts';
import { scanSql } from '../../../core/sql/tasks/scan.ts';
import { quoted } from '../../../core/sql/text.ts';
import { runsOf } from '../../../core/worker/executor/task-files.ts';

export async function openTables() {
  const root = mkdtempSync(join(tmpdir(), 'labreduce-sql-'));
  const open = () =>
    Database.open({ folders: [root], spillFolder: join(root, 'spill'), memoryBytes: 2 ** 30 });
  const [database, oracle] = [await open(), await open()];
  const tables = [];
  const newFolder = (parent = root) => mkdtempSync(join(parent, 'f-'));
  const asText = (count) => Array.from({ length: count }, (_, index) => `c${index}`);

  async function add(name, select, chunkRows, { sorted = [], columns: known = {} } = {}) {
    await oracle.run(`create table ${name} as ${select}`);
    const [[rows]] = await oracle.rows(`select count(*)::int from ${name}`);
    const columns = (await oracle.describe(`from ${name}`)).map((column) => ({
      ...column,
      ...known[column.name],
      ...(sorted.includes(column.name) && { ranges: [] }),
    }));
    const chunks = [];
    for (let first = 0; first < rows; first += chunkRows) {
      const [folder, part] = [
        newFolder(),
        `from ${name} where rowid >= ${first} and rowid < ${first + chunkRows}`,
      ];
      chunks.push(
        sealParquet(folder, join(folder, 'p'), await oracle.copy(part, join(folder, 'p'), 'format parquet')),
      );
      for (const column of columns.filter(({ ranges }) => ranges))
        column.ranges.push(
          (await oracle.rows(`select min(${column.name})::int, max(${column.name})::int ${part}`))[0],
        );
    }
    tables.push({ name, columns, chunks });
  }

  async function plan(query, { tasks, params = {} } = {}) {
    const names = (await inspect(database, query)).tables.map(({ name }) => name.toLowerCase());
    const read = tables.filter(({ name }) => names.includes(name));
    const planned = await planQuery(database, {
      op: 'plan',
      query,
      params,
      tables: read,
      now: '2026-03-04T05:06:07Z',
      tasks,
    });
    return { ...JSON.parse(JSON.stringify(planned)), read };
  }

  /** Doubles are rounded, since tasks add them up in another order. */
  const cells = (columns, names) =>
    columns
      .map(({ type }, index) =>
        /^(DOUBLE|FLOAT)$/.test(type)
          ? `printf('%.9g', ${names[index]} + 0.0)`
          : `cast(${names[index]} as VARCHAR)`,
      )
      .join();

  function runTask(step, given, parent = root) {
    const spec = { kind: 'stage', folder: newFolder(parent), step: '', task: 0, reads: [], ...given };
    const setup = { options: jobOptionsSchema.parse({}), reducers: 0, sides: [] };
    return runQuery(step, { database, spec, setup, workFolder: newFolder(parent), host: {} });
  }

  /** `around` makes the SELECT whose rows are wanted from that of the result. */
  async function run(query, options, around) {
    const planned = await plan(query, options);
    const scratch = newFolder();
    const outputs = [];
    for (const [number, stage] of planned.stages.entries()) {
      outputs.push([]);
      for (let task = 0; task < stage.tasks; task++) {
        const scans = stage.scans.map(({ input, ranges }) =>
          planned.read[input].chunks.slice(...ranges[ranges.length > 1 ? task : 0]).map(({ path }) => path),
        );
        const reads = stage.reads.map(({ stage: from, whole }) =>
          outputs[from].map((output) => runsOf(output)[whole ? 0 : task]),
        );
        outputs[number].push(await runTask(planned.steps[number], { task, scans, reads }, scratch));
      }
    }
    const chunks = outputs.at(-1).flatMap((output) => output.chunks);
    const columns = planned.columns.map((column) => ({ as: column.name, form: 'value', column }));
    const select = await scanSql(
      database,
      chunks.map(({ path }) => path),
      { columns },
    );
    const rows = await database.rows(
      around?.(select) ??
        `select ${cells(
          planned.columns,
          planned.columns.map(({ name }) => quoted(name)),
        )} from (${select})`,
    );
    rmSync(scratch, { recursive: true });
    return { ...planned, rows, chunkIds: chunks.map(({ id }) => id) };
  }

  async function expected(query) {
    const columns = await oracle.describe(query);
    const names = asText(columns.length);
    return oracle.rows(`select ${cells(columns, names)} from (${query}) q(${names.join()})`);
  }

  return {
    add,
    plan,
    run,
    runTask,
    expected,
    database,
    [Symbol.dispose]: () => rmSync(root, { recursive: true }),
  };
}

export const inAnyOrder = (rows) => rows.map((row) => JSON.stringify(row)).sort();
