import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { Browser } from 'playwright-core';
import { afterEach, beforeAll, beforeEach, describe, expect, onTestFinished, test } from 'vitest';
import { agreement, BOOKS, Room, type Pc } from '../support/nodes.ts';
import {
  addressOf,
  button,
  CHROMIUM,
  drop,
  launch,
  link,
  openPage,
  shownRows,
  tile,
} from './support/chromium.ts';

const HTML = '<img src=x onerror=alert(1)>';

describe.skipIf(!CHROMIUM)('the app on a cluster of three', () => {
  let room: Room;
  let browser: Browser;
  let pcs: Pc[];
  /** Serves the page, and is not the master. */
  let here: Pc;
  let page: Awaited<ReturnType<typeof openPage>>;

  beforeAll(async () => {
    room = new Room();
    [browser, pcs] = await Promise.all([launch(), room.cluster(3, { args: ['--slots', '1'] })]);
    here = (await agreement(pcs)).backup!;
    return () => Promise.all([browser.close(), room[Symbol.asyncDispose]()]);
  });
  beforeEach(async () => {
    page = await openPage(browser, await addressOf(here));
  });
  afterEach(async ({ task }) => {
    if (task.result?.state === 'fail')
      console.error(`The page showed:\n${await page.locator('body').innerText()}`);
    await page[Symbol.asyncDispose]();
    expect(page.faults).toEqual([]);
  });

  async function save(name = 'Save'): Promise<string> {
    const [download] = await Promise.all([page.waitForEvent('download'), link(page, name).click()]);
    return readFileSync(await download.path(), 'utf8');
  }

  test.skipIf(!BOOKS)('counts the words of a dropped folder, and saves the result', async () => {
    await drop(page, BOOKS!);
    await page
      .getByRole('group', { name: 'The first records' })
      .getByText('pg-being_ernest.txt')
      .first()
      .waitFor();
    await button(page, 'Run').click();
    await expect
      .poll(async () => (await shownRows(page)).slice(0, 2))
      .toEqual([
        ['A', '509'],
        ['ABOUT', '2'],
      ]);
    await page.getByText('22,107 rows').waitFor();
    expect(await page.locator('.chart li').first().innerText()).toMatch(/^the\s/);

    const saved = await save();
    expect(saved).toBe(await here.cli('run', 'wordcount', BOOKS!, '--local'));
    await page.getByLabel('Go to row').fill('20000');
    await expect.poll(() => shownRows(page)).toContainEqual(saved.split('\n')[19_999]!.split('\t'));
  });

  test('leads from a failure to its line, and runs the corrected job', async () => {
    const job =
      "export default {\n  map(line, emit) {\n    emit(line.split(',')[1].trim(), 1);\n  },\n  combine: (a, b) => a + b,\n};\n";
    await drop(page, room.write('pets.txt', 'Ann,cat\nBo,dog\nCy\nDi,cat\n'));
    await page.getByRole('cell', { name: 'Di,cat' }).waitFor();
    await drop(page, room.write('pets.js', job));
    await page.getByRole('textbox', { name: 'pets.js' }).waitFor();
    await button(page, 'Run').click();

    await button(page, 'Fix the job').waitFor();
    const card = await page.getByRole('article').innerText();
    for (const part of ["reading 'trim'", 'pets.js, line 3', "line.split(',')[1]", 'pets.txt, line 3', 'Cy'])
      expect(card).toContain(part);
    await button(page, 'Fix the job').click();
    expect(await page.locator('.fault-line').innerText()).toContain('.trim()');
    await page.keyboard.press('Shift+Home');
    await page.keyboard.insertText("emit(line.split(',')[1] ?? 'none', 1);");
    await page.keyboard.press('ControlOrMeta+Enter');
    await page.getByRole('group', { name: 'After map' }).getByText('none').waitFor();
    await page.getByRole('group', { name: 'After reduce' }).getByRole('row', { name: 'cat 2' }).waitFor();

    await button(page, 'Run').click();
    await expect
      .poll(() => shownRows(page))
      .toEqual([
        ['cat', '2'],
        ['dog', '1'],
        ['none', '1'],
      ]);
  });

  test.skipIf(process.platform === 'win32')(
    'runs dropped Streaming scripts on default settings, and edits them',
    async () => {
      await drop(page, room.write('fruit.txt', 'fig 2\nlime 1\nfig 5\n'));
      await page.getByRole('cell', { name: 'fig 5' }).waitFor();
      await drop(
        page,
        room.write('sum reducer.awk', '{ n[$1] += $2 } END { print "fig\\t" n["fig"] }\r\n'),
        room.write('my_map.sh', "tr ' ' '\\t'\r\n"),
      );
      await expect.poll(() => page.getByLabel('Mapper', { exact: true }).inputValue()).toBe('my_map.sh');
      await button(page, 'Run').click();
      await expect.poll(() => shownRows(page)).toEqual([['fig', '7']]);

      await button(page, 'Edit').click();
      await page.getByLabel('Reducer', { exact: true }).fill('head -n 1');
      await button(page, 'Try on a sample').click();
      await page.getByRole('group', { name: 'After reduce' }).getByRole('row', { name: 'fig 2' }).waitFor();
    },
  );

  test('summarises a table through its form, and joins the result to another', async () => {
    // 上海 in GBK.
    const sales = Buffer.from('city;total\n\xc9\xcf\xba\xa3;7\nOslo;3\n\xc9\xcf\xba\xa3;5\n', 'latin1');
    await drop(page, room.write('sales.csv', sales));
    await page.getByRole('alert').getByText('another encoding').waitFor();
    await page.getByLabel('Encoding').selectOption('GB18030');
    await page.getByRole('cell', { name: '上海' }).first().waitFor();
    await page.getByLabel('Group by').selectOption('city');
    await page.getByLabel('Sum of').selectOption('total');
    await button(page, 'Run').click();
    await expect
      .poll(() => shownRows(page))
      .toEqual([
        ['Oslo', '1', '3'],
        ['上海', '2', '12'],
      ]);
    await expect.poll(() => page.locator('.chart li').first().innerText()).toMatch(/^上海\s+12$/);
    await page.getByRole('searchbox').fill('oslo');
    await expect.poll(() => shownRows(page)).toEqual([['Oslo', '1', '3']]);

    await here.cli('put', room.write('lands.csv', 'city,land\nOslo,Norway\n'), '--as', 'lands');
    await button(page, 'Use as input').click();
    await page.getByRole('radio', { name: 'Join two tables' }).check();
    await page.getByLabel('Second table', { exact: true }).selectOption('lands');
    await page.locator('.chips').getByRole('combobox', { name: 'Match on' }).selectOption('city');
    await button(page, 'Run').click();
    await expect.poll(() => shownRows(page)).toEqual([['Oslo', '1', '3', 'Norway']]);
    await page.getByLabel('File format').selectOption('CSV');
    expect(await save()).toMatch(/Oslo,1,3,Norway\r?\n$/);
  });

  test('shows HTML in names, keys, logs and errors as text', async () => {
    const staysText = async (place: string) => {
      await page.locator(place).getByText(HTML).first().waitFor();
      expect(await page.locator('main img, aside img').count()).toBe(0);
    };
    await tile(page, here.name).click();
    await button(page, 'Rename').click();
    await page.getByLabel('Name', { exact: true }).fill(HTML);
    await page.keyboard.press('Enter');
    onTestFinished(async () => {
      using node = await here.connect();
      await node.post('renamePc', { pc: HTML, name: null });
    });
    await staysText('.tile');

    const job = `export default {
      map(line, emit, task) {
        console.log(line);
        task.count(line);
        if (task.line === 2) throw new Error(line);
        emit(line, 1);
      },
      reduce: (key, values, emit) => emit(key, [...values].length),
    };`;
    await drop(page, room.write('markup.js', job));
    await page.getByRole('textbox', { name: 'markup.js' }).waitFor();
    const [chooser] = await Promise.all([
      page.waitForEvent('filechooser'),
      button(page, 'Pick files').click(),
    ]);
    await chooser.setFiles({
      name: `${HTML}.txt`,
      mimeType: 'text/plain',
      buffer: Buffer.from(`${HTML}\n`.repeat(3)),
    });
    await staysText('.preview td:first-child');
    await page.getByText('More options').click();
    await page.getByLabel('Skip bad records').check();
    await button(page, 'Run').click();
    for (const place of ['.virtual', '.bars']) await staysText(place);
    await button(page, 'See which').click();
    for (const place of ['.failure h2', '.failure figcaption', '.facts', '.bar-chart'])
      await staysText(place);
    await page.getByRole('radio', { name: 'Logs' }).check();
    await staysText('.log-lines');
    await link(page, 'Jobs').click();
    await staysText('.list');
  });

  test('gives nothing to a page without the token, or to another page that has it', async () => {
    const { origin, hash } = new URL(await addressOf(here));
    await using bare = await openPage(browser, origin);
    await bare.getByText('This link is no longer valid').waitFor();
    const statuses = await bare.evaluate(() =>
      Promise.all([fetch('/api/datasets', { method: 'POST', body: '{}' }), fetch('/api/events')]).then(
        (all) => all.map(({ status }) => status),
      ),
    );
    expect(statuses).toEqual([401, 401]);

    await using site = createServer((_, response) =>
      response.setHeader('connection', 'close').end('another site'),
    );
    await once(site.listen(0, '127.0.0.1'), 'listening');
    await using other = await openPage(browser, `http://127.0.0.1:${(site.address() as AddressInfo).port}`);
    const token = new URLSearchParams(hash.slice(1)).get('token')!;
    const heard = await other.evaluate(
      async ([origin, token]) => {
        const asked = [
          fetch(`${origin}/api/datasets`, {
            method: 'POST',
            body: '{}',
            headers: { authorization: `Bearer ${token}` },
          }),
          fetch(`${origin}/api/events?token=${encodeURIComponent(token!)}`),
        ];
        return (await Promise.allSettled(asked)).map(({ status }) => status);
      },
      [origin, token],
    );
    expect(heard).toEqual(['rejected', 'rejected']);
  });

  test('keeps a tile where it was moved, by mouse or by keyboard, for every PC', async () => {
    await using elsewhere = await openPage(browser, await addressOf(pcs.find((pc) => pc !== here)!));
    const order = () =>
      elsewhere.$$eval('.tile', (tiles: HTMLElement[]) =>
        tiles
          .sort((a, b) => a.offsetTop - b.offsetTop || a.offsetLeft - b.offsetLeft)
          .map(({ title }) => title),
      );
    await expect.poll(order).toEqual(['pc1', 'pc2', 'pc3']);
    await tile(page, 'pc1').dragTo(tile(page, 'pc3'));
    await expect.poll(order).toEqual(['pc3', 'pc2', 'pc1']);
    await tile(page, 'pc3').press('ArrowRight');
    await page.keyboard.press('Shift+ArrowLeft');
    await expect.poll(order).toEqual(['pc2', 'pc3', 'pc1']);
  });

  test('stores nothing of a cancelled upload, and shows, searches, downloads and deletes a dataset', async () => {
    await drop(page, room.write('notes.txt', 'one\ntwo\n'));
    await page.getByRole('cell', { name: 'two' }).waitFor();
    await page.route('**/api/upload?*', () => {}, { times: 1 });
    await button(page, 'Store without a job').click();
    await button(page, 'Cancel').click();
    await page.getByText('Nothing was stored').waitFor();
    expect(await here.cli('ls')).not.toContain('notes');

    await button(page, 'Store without a job').click();
    await page.getByText('notes is stored, with 3 copies').waitFor();
    await link(page, 'Data').click();
    await button(page, 'Show notes on the map').click();
    await expect.poll(() => page.locator('.tile.lit').count()).toBe(3);
    await link(page, 'Data').click();
    await link(page, 'notes').click();
    await page.getByRole('searchbox').fill('TW');
    await expect.poll(() => shownRows(page)).toEqual([['notes.txt', '2', 'two']]);
    await link(page, 'Data').click();
    expect(await save('Download notes')).toBe('one\ntwo\n');
    await button(page, 'Delete notes').click();
    expect(await here.cli('ls')).toContain('notes');
    await page.getByRole('dialog').getByRole('button', { name: 'Delete' }).click();
    await link(page, 'notes').waitFor({ state: 'detached' });
    expect(await here.cli('ls')).not.toContain('notes');
  });

  test('shows the master dying mid-job, the backup taking over, and the job finishing', async () => {
    const { master, backup } = await agreement(pcs);
    const headline = page.getByRole('heading', { level: 1 });
    using node = await here.connect();
    const pauseAll = (paused: boolean) =>
      Promise.all(pcs.map(({ name }) => node.post('pausePc', { pc: name, paused })));
    await pauseAll(true);
    await expect.poll(() => page.locator('[data-state=paused]').count()).toBe(3);
    const job = `export default {
      map(line, emit) {
        Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 400);
        emit('sum', Number(line));
      },
      combine: (a, b) => a + b,
    };`;
    const numbers = Array.from({ length: 40 }, (_, index) => index + 1).join('\n');
    await here.cli('run', room.write('slow.js', job), room.write('numbers.txt', numbers), '--detach');
    await headline.getByText('Waiting for a PC: every one that is on is paused').waitFor();
    await pauseAll(false);

    await tile(page, master.name).filter({ hasText: 'Master' }).getByText('Working').waitFor();
    await master.stop();
    await tile(page, master.name).getByText('Off').waitFor();
    await tile(page, backup!.name).getByText('Master').waitFor();
    await page.getByRole('log').getByText(`${backup!.name} is now the master`).waitFor();
    await link(page, 'See the result').click();
    await expect.poll(() => shownRows(page)).toEqual([['sum', '820']]);
  });
});
