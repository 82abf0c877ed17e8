import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import type { Browser, Locator } from 'playwright-core';
import { afterEach, beforeAll, beforeEach, describe, expect, test } from 'vitest';
import { en } from '../../renderer/i18n/en.ts';
import { zh } from '../../renderer/i18n/zh.ts';
import { Room, type Pc } from '../support/nodes.ts';
import {
  addressOf,
  button,
  CHROMIUM,
  launch,
  link,
  openPage,
  seriousViolations,
  shownRows,
} from './support/chromium.ts';

const PNG = Uint8Array.from([0x89, 0x50, 0x4e, 0x47, 0, 0xff]);
const CHATTY = `export default {
  splits: 4,
  map(n, emit, task) {
    if (n === '7') throw new Error('Unlucky');
    console.log(n === '2500' ? '[ERROR at 2500 ' + 'and so on '.repeat(30) : 'saw ' + n);
    emit(Number(n), n > 2900 ? 12345678901234567890123n : 1);
  },
};`;

describe.skipIf(!CHROMIUM)('jobs and their results', () => {
  let browser: Browser;
  let pc: Pc;
  const jobs = { found: '', chatty: '', failed: '', long: '' };

  beforeAll(async () => {
    const room = new Room();
    [browser, [pc]] = await Promise.all([launch(), room.cluster(1)]);
    await pc.cli('put', room.write('app.log', 'fine\n[ERROR disk\nfine\n'), '--as', 'logs');
    await pc.cli('put', room.write('t.tsv', 'city\tn\nOslo\t1\n'), '--as', "城市's");
    await pc.cli('put', room.write('p.png', PNG), '--as', 'photo.png', '--format', 'files');
    await pc.cli('put', room.write('a.txt', 'a'), room.write('b.txt', 'b'), '--as', 'two');
    const run = async (...args: string[]) => {
      const id = (await pc.cli('run', ...args, '--detach')).trim();
      await pc.attempt('wait', id, '--no-print');
      return id;
    };
    const params = ['pattern=[ERROR', 'plain=true', 'numbered=true'].flatMap((each) => ['--param', each]);
    jobs.found = await run('grep', '@logs', ...params);
    const chatty = [room.write('chatty.js', CHATTY), '--range', '1..3000'];
    jobs.chatty = await run(...chatty, '--skip-bad-records', '--reducers', '2', '--side', 'stop=@logs');
    jobs.long = await run('sort', room.write('long.txt', 'x'.repeat(40_000)));
    jobs.failed = await run(room.write('broken.js', 'export default { map() { throw 1; } };'), '@logs');
    return () => Promise.all([browser.close(), room[Symbol.asyncDispose]()]);
  });

  describe.each([
    { locale: 'en-GB', words: en },
    { locale: 'zh-CN', words: zh },
  ])('in $locale', ({ locale, words }) => {
    let page: Awaited<ReturnType<typeof openPage>>;
    beforeEach(async () => {
      page = await openPage(browser, await addressOf(pc), { locale });
      await page.getByRole('navigation').waitFor();
    });
    afterEach(async () => {
      await page[Symbol.asyncDispose]();
      expect(page.faults).toEqual([]);
    });

    const visit = (path: string) => page.evaluate(`location.hash = '#${path}'`);
    const named = (text: string, name: string) => text.replace('{{name}}', name);
    async function save(control: Locator) {
      const [download] = await Promise.all([page.waitForEvent('download'), control.click()]);
      return { name: download.suggestedFilename(), text: readFileSync(await download.path(), 'latin1') };
    }

    test('found lines have their file and line, and save as a table', async () => {
      await visit(`/jobs/${jobs.found}`);
      await expect.poll(() => shownRows(page)).toEqual([['app.log', '2', '[ERROR disk']]);
      const { file, line, text } = words.rows;
      expect(await page.getByRole('columnheader').allTextContents()).toEqual(['#', file, line, text]);
      expect(await page.locator('.chart').count()).toBe(0);
      const saved = await save(link(page, words.data.save));
      expect(saved.name).toBe('grep (logs).csv');
      expect(saved.text).toMatch(/file,line,text\r?\napp.log,2,\[ERROR disk/);
    });

    test.runIf(words === zh)(
      'a result saves as a workbook or compressed, and one that fits no workbook says why',
      async () => {
        await visit(`/jobs/${jobs.found}`);
        await page.getByLabel(words.data.saveFormat).selectOption('xlsx');
        const workbook = await save(button(page, words.data.save));
        expect([workbook.name, workbook.text.slice(0, 2)]).toEqual(['grep (logs).xlsx', 'PK']);
        await page.getByLabel(words.data.saveFormat).selectOption('tsv');
        await page.getByLabel(words.data.compression).selectOption('gz');
        const { name, text } = await save(link(page, words.data.save));
        expect([name, String(gunzipSync(Buffer.from(text, 'latin1')))]).toEqual([
          'grep (logs).tsv.gz',
          'file\tline\ttext\napp.log\t2\t[ERROR disk\n',
        ]);

        await visit(`/jobs/${jobs.long}`);
        await page.getByRole('cell', { name: /^x+/ }).waitFor();
        await page.getByLabel(words.data.saveFormat).selectOption('xlsx');
        await button(page, words.data.save).click();
        await page.getByText(/“key”.*40,?000.*32,?767/).waitFor();
      },
    );

    test('numbers stand right, and their column widens for later rows', async () => {
      await visit(`/jobs/${jobs.chatty}`);
      await page.getByLabel(words.rows.goTo).fill('2990');
      const cell = page.getByRole('cell', { name: '12345678901234567890123' }).first();
      expect(
        await cell.evaluate((it: any) => [
          it.computedStyleMap().get('text-align').value,
          it.scrollWidth > it.clientWidth,
        ]),
      ).toEqual(['right', false]);
    });

    test('the log scrolls as one, and is searched, narrowed to a task and saved', async () => {
      await visit(`/jobs/${jobs.chatty}`);
      await page.getByRole('radio', { name: words.job.logs }).check();
      const lines = page.locator('.log-lines pre');
      await lines.getByText('saw 1', { exact: true }).first().waitFor();
      expect(await lines.count()).toBeLessThan(100);
      await page.locator('.log-lines').press('End');
      await lines.getByText('saw 3000').waitFor();
      const whole = await save(button(page, words.log.save));
      expect([whole.name, new Set(whole.text.match(/(?<=\] )saw \d+$/gm)).size]).toEqual([
        'chatty.js.log',
        2998,
      ]);

      await page.getByLabel(words.log.search).fill('[error');
      await expect.poll(() => page.locator('.log-lines mark').allTextContents()).toEqual(['[ERROR']);
      expect(await seriousViolations(page)).toEqual([]);
      await page.getByLabel(words.log.task, { exact: true }).selectOption('map 0');
      await expect.poll(() => lines.count()).toBe(0);
    });

    test("a job's page lists its options and side files", async () => {
      await visit(`/jobs/${jobs.chatty}`);
      await page.getByRole('radio', { name: words.job.setup }).check();
      const card = (name: string) => page.getByRole('region', { name, exact: true }).locator('dl');
      expect(await card(words.setup.sides).textContent()).toBe('stoplogs');
      const options = await card(words.setup.options).textContent();
      expect(options).toContain(`${words.setup.reducers}2`);
      expect(options).toContain(words.setup.skip + words.setup.on);

      using node = await pc.connect();
      const program = await node.call('compile', { builtin: 'sort' });
      const inputs = [{ name: '', dataset: 'two', reading: { exclude: ['b.txt'] } }];
      const { id } = await node.call('submit', { name: 'Some', program, inputs, options: {} });
      await visit(`/jobs/${id}`);
      await page.getByRole('heading', { name: 'Some', exact: true }).waitFor();
      await page.getByRole('radio', { name: words.job.setup }).check();
      expect(await card(words.job.job).textContent()).toContain(`${words.setup.leftOut}b.txt`);
    });

    test('a download keeps its ending', async () => {
      await visit('/data');
      const download = (name: string) => save(link(page, named(words.data.downloadNamed, name)));
      expect(await download("城市's")).toEqual({ name: "城市's.tsv", text: 'city\tn\nOslo\t1\n' });
      expect(await download('photo.png')).toEqual({
        name: 'photo.png',
        text: Buffer.from(PNG).toString('latin1'),
      });
    });

    test('jobs are filtered by state', async () => {
      await visit('/jobs');
      const listed = () => page.locator('tbody a').allTextContents();
      for (const typed of ['failed', '失败']) {
        await page.getByRole('searchbox').fill(typed);
        await expect.poll(listed).toEqual(['broken.js']);
      }
      await page.getByRole('searchbox').clear();
      await page.getByLabel(words.job.state).selectOption({ label: words.jobState.succeeded });
      await expect.poll(async () => (await listed()).slice(-2)).toEqual(['chatty.js', 'grep']);
    });

    test('renaming a job or its result shows at once, and a clash is refused at the field', async () => {
      const id = (await pc.cli('run', 'sort', '@logs', '--detach')).trim();
      await visit(`/jobs/${id}`);
      const field = page.getByLabel(words.rename.newName);
      const enter = async (name: string) => {
        await field.fill(name);
        await field.press('Enter');
      };
      await button(page, named(words.rename.named, 'sort')).click();
      await enter('Week 1');
      await field.waitFor({ state: 'detached' });
      await page.getByRole('heading', { name: 'Week 1 (logs)' }).waitFor();
      await button(page, words.rename.result).click();
      await enter('logs');
      await page.getByRole('dialog').getByRole('alert').getByText('logs').waitFor();
      expect(await field.getAttribute('aria-invalid')).toBe('true');
      await enter(`sorted ${locale}`);
      await page.getByRole('heading', { name: `sorted ${locale}`, exact: true }).waitFor();
      expect(await pc.cli('get', `sorted ${locale}`)).toBe('[ERROR disk\nfine\nfine\n');
    });
  });
});
