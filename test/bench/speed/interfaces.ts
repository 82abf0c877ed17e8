// The same work through the command line, both clients and the app, on one node with two slots. Times are in seconds.
// Usage: node test/bench/speed/interfaces.ts [ROWS...]. The python3 on the PATH needs pandas.
import assert from 'node:assert/strict';
import { appendFileSync, statSync } from 'node:fs';
import { addressOf, button, drop, launch, openPage, shownRows } from '../../browser/support/chromium.ts';
import { seededRandom } from '../../chaos/workloads.ts';
import { python } from '../../cluster/python-client/python.ts';
import { Room, until, type Pc } from '../../support/nodes.ts';
import { seconds } from './big-file.ts';

const QUERY = 'select site, avg(t) as t from readings group by 1 order by 1';
const ALL_ROWS = 'from readings where wind >= 0';
const SITES = 50;

type Steps = Record<string, () => Promise<unknown>>;
interface Work {
  room: Room;
  pc: Pc;
  rows: number;
  /** For `each`. */
  runs: number;
}

function writeReadings(path: string, rows: number): void {
  const { next } = seededRandom(rows);
  appendFileSync(path, 'time,site,t,wind,ok,remark\n');
  for (let from = 0; from < rows; from += 1000) {
    const lines = Array.from({ length: 1000 }, (_, at) => {
      const time = new Date(1.7e12 + (from + at) * 1000).toISOString().slice(0, 19).replace('T', ' ');
      const cells = [(next() * 60 - 20).toFixed(2), Math.floor(next() * 90), next() < 0.9];
      return `${time},site ${at % SITES},${cells.join()},${next() < 0.05 ? '"rain, then snow"' : 'clear'}\n`;
    });
    appendFileSync(path, lines.join(''));
  }
}

async function timeEach(steps: Steps): Promise<Record<string, number>> {
  const times: Record<string, number> = {};
  for (const [name, step] of Object.entries(steps)) times[name] = await seconds(step);
  return times;
}

function commands({ pc, rows, runs }: Work) {
  return timeEach({
    store: () => pc.cli('put', 'readings.csv', '--as', 'readings'),
    'first query': () => pc.cli('sql', QUERY),
    'second query': () => pc.cli('sql', QUERY),
    'read all rows': async () => assert.equal((await pc.cli('sql', ALL_ROWS)).split('\n').length, rows + 2),
    'save as CSV': () => pc.cli('sql', ALL_ROWS, '-o', 'all.csv'),
    'save as Parquet': () => pc.cli('sql', ALL_ROWS, '-o', 'all.parquet'),
    'save as a workbook': () => pc.cli('sql', ALL_ROWS, '-o', 'all.xlsx'),
    append: () => pc.cli('put', 'day.csv', '--as', 'readings', '--append'),
    'query after that': () => pc.cli('sql', QUERY),
    share: () => pc.cli('share', 'readings', '--with', 'everyone'),
    each: () => pc.cli('each', '--range', `1..${runs}`, '--', 'echo', '{}'),
  });
}

async function nodeClient({ room, pc, rows, runs }: Work) {
  await using lab = await (await import('../../../dist/client.mjs')).connect({ home: pc.home });
  const count = async (result: AsyncIterable<unknown>) => {
    let pairs = 0;
    for await (const _ of result) pairs++;
    return pairs;
  };
  const query = async () => assert.equal(await count(await lab.sql(QUERY)), SITES);
  const save = (name: string) => async () => (await lab.sql(ALL_ROWS)).save(room.path(name));
  return await timeEach({
    store: () => lab.put(room.path('readings.csv'), 'readings'),
    'first query': query,
    'second query': query,
    'read all rows': async () => assert.equal(await count(await lab.sql(ALL_ROWS)), rows),
    'save as CSV': save('all.csv'),
    'save as Parquet': save('all.parquet'),
    'save as a workbook': save('all.xlsx'),
    append: () => lab.put(room.path('day.csv'), 'readings', { append: true }),
    'query after that': query,
    share: () => lab.share('readings', 'everyone'),
    each: async () =>
      assert.equal(await count(await lab.each(['echo', '{}'], { range: { from: 1, to: runs } })), runs),
  });
}

async function pythonClient({ pc, rows }: Work): Promise<Record<string, number>> {
  const script = `
import json, time, labreduce, pandas
times = {}
def timed(name, step):
    start = time.perf_counter()
    answer = step()
    times[name] = time.perf_counter() - start
    return answer
with labreduce.connect() as lab:
    query = lambda: lab.sql('${QUERY}').to_pandas()
    timed('store', lambda: lab.put('readings.csv', 'readings'))
    timed('first query', query)
    timed('second query', query)
    frame = timed('read all rows', lambda: lab.sql('${ALL_ROWS}').to_pandas())
    assert len(frame) == ${rows}
    for kind, name in [('CSV', 'all.csv'), ('Parquet', 'all.parquet'), ('a workbook', 'all.xlsx')]:
        timed('save as ' + kind, lambda: lab.sql('${ALL_ROWS}').save(name))
    timed('append', lambda: lab.put('day.csv', 'readings', append=True))
    timed('query after that', query)
    timed('share', lambda: lab.share('readings', 'everyone'))
    timed('query a DataFrame', lambda: lab.sql('${QUERY}', inputs={'readings': frame}).to_pandas())
print(json.dumps(times))`;
  return JSON.parse(await python(pc, ['-c', script]));
}

/** A dropped file is stored when its job is run, so the first query includes that. */
async function app({ room, pc }: Work) {
  await using browser = await launch();
  await using page = await openPage(browser, await addressOf(pc));
  const runAndSee = async (name: string) => {
    const before = page.url();
    await button(page, name).click();
    await page.waitForURL((url) => url.href !== before);
    await until('rows', async () => (await shownRows(page)).length > 0);
  };
  const write = async (query: string) => {
    await page.locator('.cm-content').fill(query);
    await page.getByText(/^Gives /).waitFor();
  };
  await drop(page, room.path('readings.csv'));
  await page.getByRole('radio', { name: 'SQL', exact: true }).check();
  await write(QUERY);
  const times = await timeEach({
    'first query': () => runAndSee('Run'),
    'second query': () => runAndSee('Run again'),
  });
  await pc.cli('put', 'readings.csv', '--as', 'stored');
  using node = await pc.connect();
  await page.evaluate(`location.hash = '/data/${(await node.call('dataset', { dataset: 'stored' })).id}'`);
  await page.getByText('@stored').first().waitFor();
  await drop(page, room.path('day.csv'));
  const append = async () => {
    await page
      .getByRole('dialog')
      .getByRole('button', { name: /^Append/ })
      .click();
    await page
      .getByText(/2 files/)
      .first()
      .waitFor();
  };
  return { ...times, append: await seconds(append) };
}

for (const rows of process.argv.length > 2 ? process.argv.slice(2).map(Number) : [1000, 1_000_000]) {
  const table: Record<string, Record<string, number>> = {};
  for (const [name, measure] of Object.entries({ commands, nodeClient, pythonClient, app })) {
    await using room = new Room();
    const [pc] = await room.cluster(1, { args: ['--slots', '2'] });
    writeReadings(room.path('readings.csv'), rows);
    writeReadings(room.path('day.csv'), 1000);
    if (measure === commands)
      console.log(`${rows} rows, ${statSync(room.path('readings.csv')).size / 1e6} MB`);
    for (const [step, took] of Object.entries(
      await measure({ room, pc, rows, runs: Math.max(10, rows / 1000) }),
    ))
      (table[step] ??= {})[name] = Number(took.toFixed(2));
  }
  console.table(table);
}
