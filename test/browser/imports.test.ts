import { gzipSync } from 'node:zlib';
import type { Browser, Page } from 'playwright-core';
import { beforeAll, describe, expect, test } from 'vitest';
import { en } from '../../renderer/i18n/en.ts';
import { zh } from '../../renderer/i18n/zh.ts';
import { Room, type Pc } from '../support/nodes.ts';
import { tarOf, workbookOf } from '../unit/formats/packed.ts';
import {
  addressOf,
  button,
  CHROMIUM,
  drop,
  launch,
  openPage,
  seriousViolations,
  shownRows,
} from './support/chromium.ts';

const LATIN = Buffer.from('café\n', 'latin1');
const BINARY = Buffer.from([1, 2, 0, 0, 0xff, 0xfe, 0x80, 10]);

describe.skipIf(!CHROMIUM)('reading data in the app', () => {
  let room: Room;
  let browser: Browser;
  let pcs: [Pc, ...Pc[]];
  beforeAll(async () => {
    room = new Room();
    [browser, pcs] = await Promise.all([launch(), room.cluster(3, { args: ['--slots', '1'] })]);
    return () => Promise.all([browser.close(), room[Symbol.asyncDispose]()]);
  });

  describe.each([
    { locale: 'en-GB', words: en, undone: 'has been deleted again', nothing: 'Nothing was stored' },
    { locale: 'zh-CN', words: zh, undone: '现已将其删除', nothing: '未存入任何内容' },
  ])('in $locale', ({ locale, words, undone, nothing }) => {
    const open = async () => openPage(browser, await addressOf(pcs[0]), { locale });
    const faulty = (page: Page, label: string) =>
      page.getByLabel(label, { exact: true }).and(page.locator('[aria-invalid=true]'));

    test("a folder's problem files are listed at once, and each is left out or given an encoding", async () => {
      const folder = `logs-${locale}`;
      for (let index = 0; index < 25; index++) room.write(`${folder}/a${index}.log`, 'café\n');
      room.write(`${folder}/old.log`, LATIN);
      room.write(`${folder}/pack.tar`, await tarOf({ 'older.log': LATIN, core: BINARY }));
      room.write(`${folder}/torn.log.gz`, gzipSync('lost\n'.repeat(100)).subarray(0, -9));
      await using page = await open();
      await drop(page, room.path(folder));
      const list = page.getByRole('group', { name: words.problemFiles.title });
      await expect
        .poll(() => list.locator('b').allTextContents(), { timeout: 30_000 })
        .toEqual(['old.log', 'pack.tar/core', 'pack.tar/older.log', 'torn.log.gz']);
      await button(page, words.work.run).click();
      await list.getByRole('alert').waitFor();
      expect(await seriousViolations(page)).toEqual([]);
      await list
        .getByLabel(words.problemFiles.encodeAll.replace('{{count}}', '2'))
        .selectOption('windows-1252');
      await button(page, words.problemFiles.leaveAllOut.replace('{{count}}', '2')).click();
      await list
        .getByText(words.problemFiles.leftOut_other.replace('{{count}}', '2'), { exact: true })
        .waitFor();
      await button(page, words.work.run).click();
      await expect.poll(() => shownRows(page), { timeout: 60_000 }).toEqual([['café', '27']]);
      expect(page.faults).toEqual([]);
    });

    test("a join's second table is asked for its sheet at its own field", async () => {
      await using page = await open();
      await drop(
        page,
        room.write(
          `left-${locale}.xlsm`,
          workbookOf({
            A: [
              ['id', 'x'],
              [1, 2],
            ],
            B: [
              ['id', 'y'],
              [1, 3],
            ],
          }),
        ),
      );
      await faulty(page, words.reading.sheet).fill('A');
      await page.getByRole('columnheader', { name: 'x', exact: true }).waitFor();
      await page.getByRole('radio', { name: words.builtin.join.title }).check();
      const second = page.locator('.further-input');
      const chooser = page.waitForEvent('filechooser');
      await second.getByRole('button').click();
      await (
        await chooser
      ).setFiles(
        room.write(
          `right-${locale}.xlsx`,
          workbookOf({
            A: [
              ['id', 'p'],
              [1, 4],
            ],
            B: [
              ['id', 'q'],
              [1, 5],
            ],
          }),
        ),
      );
      await second.locator(faulty(page, words.reading.sheet)).fill('B');
      await second.getByRole('columnheader', { name: 'q', exact: true }).waitFor();
      await button(page, words.reading.storeAndUse).click();
      await second.getByText(words.reading.show).waitFor();
      await page.getByLabel(words.param.on, { exact: true }).selectOption('id');
      await button(page, words.work.run).click();
      await expect.poll(() => shownRows(page), { timeout: 60_000 }).toEqual([['1', '2', '5']]);
      expect(page.faults).toEqual([]);
    });

    test('Fix the job offers a stored dataset the option that mends it', async () => {
      const name = `sales-${locale}`;
      await pcs[0].cli('put', room.write(`${name}.csv`, 'city;amount\nOslo;1.200\n'), '--as', name);
      const id = (
        await pcs[0].cli('run', 'summarise', `@${name}`, '--param', 'sum=amount', '--detach')
      ).trim();
      await using page = await open();
      await page.evaluate(`location.hash = '#/jobs/${id}'`);
      await button(page, words.failure.fix).click();
      await faulty(page, words.reading.decimal).waitFor();
      await faulty(page, words.reading.decimal).selectOption(',');
      await button(page, words.work.try).click();
      await page
        .getByRole('cell', { name: /\b1,?200\b/ })
        .first()
        .waitFor();
      await button(page, words.work.run).click();
      await expect
        .poll(async () => (await shownRows(page)).flat().at(-1), { timeout: 60_000 })
        .toMatch(/^1,?200$/);
      expect(page.faults).toEqual([]);
    });

    test('Cancel says what became of the data, however late it comes', async () => {
      const name = `late-${locale}`;
      await using page = await open();
      await drop(page, room.write(`${name}.txt`, 'a\n'));
      await page.getByRole('cell', { name: 'a', exact: true }).waitFor();
      for (const isLate of [false, true]) {
        // The page never hears the answer, so Cancel is sure to be pressed first.
        const held = Promise.withResolvers<void>();
        await page.route(/api\/upload.*ticket/, async (route) => {
          if (isLate) await route.fetch({ postData: 'a\n' });
          held.resolve();
        });
        await button(page, words.work.storeOnly).click();
        await held.promise;
        expect((await pcs[0].cli('ls')).includes(name)).toBe(isLate);
        await button(page, words.common.cancel).click();
        await page.getByText(isLate ? undone : nothing).waitFor();
        expect(await pcs[0].cli('ls')).not.toContain(name);
      }
    });
  });

  test('a folder that takes several requests is stored whole and in order, or not at all', async () => {
    const lines = Array.from({ length: 1001 }, (_, index) => `${1000 + index}\n`);
    for (const line of lines) room.write(`many/数据 ${line.trim()}%.txt`, line);
    await using page = await openPage(browser, await addressOf(pcs[0]));
    await drop(page, room.path('many'));
    const held = Promise.withResolvers<void>();
    await page.route(/api\/upload.*%22many%22.*index%22%3A1/, () => held.resolve(), { times: 1 });
    await button(page, en.work.storeOnly).click();
    await held.promise;
    await button(page, en.common.cancel).click();
    await page.getByText('Nothing was stored').waitFor();
    expect(await pcs[0].cli('ls')).not.toContain('many');
    await button(page, en.work.storeOnly).click();
    await page.getByText('many is stored').waitFor();
    expect(await pcs[0].cli('get', 'many')).toBe(lines.join(''));
  });

  test('an upload is copied to three PCs before the app says that it is stored', async () => {
    await using page = await openPage(browser, await addressOf(pcs[0]));
    const text = 'copied to the room\n'.repeat(100_000);
    await drop(page, room.write('copied.txt', text));
    await button(page, en.work.storeOnly).click();
    await page
      .getByRole('status')
      .filter({ hasText: /copied.*3 (copies|PCs)/ })
      .waitFor();
    const { chunks } = JSON.parse(await pcs[1]!.cli('ls', 'copied', '--json'));
    expect(chunks.map(({ holders }) => holders.toSorted())).toEqual([pcs.map(({ name }) => name).toSorted()]);
    await pcs[0].stop();
    expect(await pcs[2]!.cli('get', 'copied')).toBe(text);
  });
});
