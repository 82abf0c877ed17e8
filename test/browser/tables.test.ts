import { DuckDBInstance } from '@duckdb/node-api';
import type { Browser } from 'playwright-core';
import { afterEach, beforeAll, describe, expect, test } from 'vitest';
import { zh } from '../../renderer/i18n/zh.ts';
import { Room, type Pc } from '../support/nodes.ts';
import { addressOf, button, CHROMIUM, drop, launch, openPage, shownRows } from './support/chromium.ts';
import { check } from './support/room-words.ts';

const ORDERS = `city;day;amount;code
Oslo;31.01.2026;1.200,50;7
Lagos;01.02.2026;90,25;10
Oslo;15.02.2026;300,25;9
Bergen;20.02.2026;5,00;100
`;

describe.skipIf(!CHROMIUM)('tables in the app', () => {
  let browser: Browser;
  let room: Room;
  let pc: Pc;
  let page: Awaited<ReturnType<typeof openPage>>;

  beforeAll(async () => {
    room = new Room();
    [browser, [pc]] = await Promise.all([launch(), room.cluster(1)]);
    await pc.cli(
      'put',
      room.write('lands.csv', 'city,land\nOslo,Norway\nBergen,Norway\nLagos,Nigeria\n'),
      '--as',
      'lands',
    );
    return () => Promise.all([browser.close(), room[Symbol.asyncDispose]()]);
  });
  afterEach(async () => {
    await page[Symbol.asyncDispose]();
    expect(page.faults).toEqual([]);
  });

  async function start(file: string, options = {}): Promise<void> {
    page = await openPage(browser, await addressOf(pc), options);
    await drop(page, file);
  }
  const expectRows = (rows: string[][]) => expect.poll(() => shownRows(page)).toEqual(rows);
  const tab = (name: string) => page.getByRole('radio', { name, exact: true }).check();
  const query = () => page.locator('.cm-content').innerText();
  const shownType = (column: string) =>
    page.getByLabel(`Type of ${column}`).locator('option:checked').textContent();
  const offered = (menu: ReturnType<typeof page.locator>) =>
    menu.locator('option:not([value=""])').allTextContents();

  test('a query is completed, mended, tried, run, drawn and edited', async () => {
    await start(room.write('orders.csv', ORDERS));
    await tab('SQL');
    await page.getByLabel('Type of amount').waitFor();
    await page.locator('.cm-content').click();
    const complete = async (typed: string, option: RegExp) => {
      await page.keyboard.type(typed);
      await page.locator('.cm-tooltip-autocomplete').getByRole('option', { name: option }).click();
    };
    await complete('from ord', /^orders/);
    await complete(' join lan', /^lands/);
    await page.keyboard.type(' l using (city)\n');
    await complete('select l.', /^land/);
    await complete(', sum(amo', /^amount/);
    await page.keyboard.press('End');
    await page.keyboard.type(' as total where cod < $most group by 1 order by 1');
    await page.getByLabel('$most').fill('50');
    await expect.poll(() => page.locator('.fault-range').allTextContents()).toEqual(['cod']);
    await check(page, 'sql-mistake');
    await button(page, 'Use “code”').click();
    await page.getByText('Gives land, total').waitFor();

    await page.getByText('Saved as a draft').waitFor();
    const written = await query();
    await page.reload();
    await expect.poll(query).toBe(written);
    await button(page, 'Try on a sample').click();
    const answer = [
      ['Nigeria', '90.25'],
      ['Norway', '1500.75'],
    ];
    await expect.poll(() => page.locator('.trial td').allTextContents()).toEqual(answer.flat());
    await check(page, 'sql-trial');
    await button(page, 'Run').click();
    await expectRows(answer);
    await expect.poll(() => page.locator('.chart li').first().innerText()).toMatch(/^Norway\s+1,500.75$/);
    await check(page, 'sql-result');

    await tab('How it ran');
    await page.locator('.stage-graph li').getByText('orders').first().waitFor();
    await expect.poll(() => page.locator('.query pre').innerText()).toBe(written);
    await check(page, 'sql-stages');
    const first = page.url();
    await button(page, 'Run again').click();
    await page.waitForURL((url) => url.href !== first);
    await expectRows(answer);
    await button(page, 'Edit').click();
    await expect.poll(query).toBe(written);
    await page.getByLabel('$most').fill('8');
    await button(page, 'Run').click();
    await expectRows([['Norway', '1200.5']]);
  });

  test('steps stack into one job, which is edited and opened as SQL', async () => {
    await start(room.write('sales.csv', ORDERS));
    const step = (number: number) => page.getByRole('region', { name: `Step ${number}` });
    const add = (name: string) =>
      page.getByRole('group', { name: 'Add a step' }).getByRole('button', { name }).click();
    await page.getByLabel('Type of day').waitFor();
    await page.getByRole('radio', { name: 'Filter rows' }).check();
    await page.getByLabel('Column', { exact: true }).selectOption('day');
    await page.getByLabel('Condition').selectOption('>=');
    await page.getByLabel('Value', { exact: true }).fill('2026-02-01');
    await add('Join');
    await step(2).getByLabel('Second table', { exact: true }).selectOption('lands');
    await step(2).getByLabel('Match on').selectOption('city');
    await add('Summarise');
    await step(3).getByLabel('Group by').selectOption('land');
    await step(3).getByLabel('Sum of').selectOption('amount');
    await add('Top');
    await expect.poll(() => offered(step(4).getByLabel('Rank by'))).toEqual(['land', 'count', 'sum_amount']);
    await step(4).getByLabel('Rank by').selectOption('sum_amount');
    await step(4).getByLabel('How many').fill('1');
    await check(page, 'steps');
    await button(page, 'Run').click();
    await expectRows([['Norway', '2', '305.25']]);

    await button(page, 'Edit').click();
    await expect.poll(() => step(4).getByLabel('Rank by').inputValue()).toBe('sum_amount');
    await step(4).getByLabel('Order').selectOption('ascending');
    await button(page, 'Open as SQL').click();
    await page.getByText('Gives land, count, sum_amount').waitFor();
    await check(page, 'steps-as-sql');
    await button(page, 'Run').click();
    await expectRows([['Nigeria', '1', '90.25']]);
  });

  test('a large table is checked and tried with no job, a later step shows its own error, and stages are drawn', async () => {
    const rows = Array.from({ length: 250_000 }, (_, row) => `${row},city ${row % 7},1/2/2026\n`);
    await pc.cli('put', room.write('large.csv', `id,city,day\n${rows.join('')}`), '--as', 'large');
    using node = await pc.connect();
    const jobs = (await node.call('jobs', {})).length;
    await start(room.write('count.sql', 'select count(*) as n from large'));
    await page.getByText('Gives n').waitFor();
    await button(page, 'Try on a sample').click();
    await expect.poll(() => page.locator('.trial td').allTextContents()).toEqual(['1000']);
    expect(await node.call('jobs', {})).toHaveLength(jobs);

    await tab('Built-in');
    await page.getByLabel('Or use a stored dataset').selectOption('lands');
    await page.getByRole('radio', { name: 'Filter rows' }).check();
    await page
      .locator('select')
      .and(page.getByLabel('Column', { exact: true }))
      .selectOption('city');
    await page.getByLabel('Value', { exact: true }).fill('Oslo');
    await button(page, 'Filter').click();
    const second = page.getByRole('region', { name: 'Step 2' });
    await second.getByLabel('Column').selectOption('land');
    await second.getByLabel('Condition').selectOption('matches');
    await second.getByLabel('Value').fill('(');
    await button(page, 'Run').click();
    await second.getByRole('alert').waitFor();

    const program = await node.call('compile', { sql: 'select city, count(*) from large group by 1' });
    const { id } = await node.call('submit', { program, inputs: [], options: { reducers: 3 } });
    await pc.cli('wait', id, '--no-print');
    await page.evaluate(`location.hash = '#/jobs/${id}'`);
    await tab('Bar');
    await tab('How it ran');
    const { stages } = await node.call('job', { id });
    expect(stages!.length).toBeGreaterThan(1);
    const progress = () =>
      page.locator('.stage-graph .bar').evaluateAll((bars) => bars.map((bar) => bar.ariaValueNow));
    await expect.poll(progress).toEqual(stages!.map(() => '100'));
    await check(page, 'stages');
  });

  test('a type chosen in the preview holds in the job, whose result sorts by its values', async () => {
    await start(room.write('coded.csv', ORDERS));
    await expect
      .poll(() => Promise.all(['city', 'day', 'amount', 'code'].map(shownType)))
      .toEqual(['Text', 'Date', 'Decimal', 'Whole number']);
    await page.getByLabel('Type of code').selectOption('text');
    await page.getByRole('radio', { name: 'Sort a table' }).check();
    await page.getByLabel('Sort by').selectOption('city');
    await button(page, 'Run').click();
    const expectColumn = (index: number, cells: string[]) =>
      expect.poll(async () => (await shownRows(page)).map((row) => row[index])).toEqual(cells);
    await expectColumn(3, ['100', '10', '7', '9']);
    await button(page, 'code').click();
    await expectColumn(3, ['10', '100', '7', '9']);
    await button(page, 'amount').click();
    await expectColumn(2, ['5,00', '90,25', '300,25', '1.200,50']);
    await button(page, 'amount').click();
    await expectColumn(2, ['1.200,50', '300,25', '90,25', '5,00']);
    await tab('Line');
    expect(await page.getByLabel('X axis').inputValue()).toBe('day');
    await page.locator('.plot .u-over').hover({ position: { x: 5, y: 50 } });
    await page.getByText('31.01.2026 · 1,200.5').waitFor();
    await check(page, 'sorted');
    await button(page, 'amount').click();
    await expectColumn(3, ['100', '10', '7', '9']);
  });

  test('a column of numbers with a stray cell says so', async () => {
    const prices = Array.from(
      { length: 200 },
      (_, row) => `${row},${row === 3 ? '见附注' : row * 1.5},1/2/2026`,
    );
    await start(room.write('价格.csv', `编号,价格,日期\n${prices.join('\n')}\n`), {
      locale: 'zh-CN',
      colorScheme: 'dark',
    });
    await page.locator('.notice.warn').getByText('见附注').waitFor();
    await check(page, 'column-problem');
    await page.getByLabel(zh.types.dates).first().selectOption('dmy');
    await expect.poll(() => page.locator('.column-type .warn').count()).toBe(1);
  });

  test('a Parquet file too large to send whole has a preview and menus', async () => {
    const instance = await DuckDBInstance.create(':memory:', { threads: '1' });
    const connection = await instance.connect();
    await connection.run(`copy (select range as id, (range % 100)::UTINYINT as small, hash(range) as noise,
      1.25::DECIMAL(9,2) as price from range(1200000)) to '${room.path('large.parquet')}' (compression uncompressed)`);
    connection.closeSync();
    instance.closeSync();
    await start(room.path('large.parquet'));
    await page.getByRole('cell', { name: '1.25' }).first().waitFor();
    await expect.poll(() => offered(page.getByLabel('Group by'))).toEqual(['id', 'small', 'noise', 'price']);
    expect(await shownType('price')).toBe('Decimal');
    await check(page, 'large-parquet');
  });
});
