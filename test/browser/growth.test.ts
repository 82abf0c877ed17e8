import type { Browser } from 'playwright-core';
import { beforeAll, describe, expect, test } from 'vitest';
import { en } from '../../renderer/i18n/en.ts';
import { zh } from '../../renderer/i18n/zh.ts';
import { Room, type Pc } from '../support/nodes.ts';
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

describe.skipIf(!CHROMIUM)('data that grows', () => {
  let browser: Browser;
  let room: Room;
  let pc: Pc;

  beforeAll(async () => {
    room = new Room();
    [browser, [pc]] = await Promise.all([launch(), room.cluster(1)]);
    return () => Promise.all([browser.close(), room[Symbol.asyncDispose]()]);
  });

  test.each([
    { locale: 'en-GB', words: en },
    { locale: 'zh-CN', words: zh },
  ])(
    'files are appended and replaced, jobs forgotten and datasets deleted in $locale',
    async ({ locale, words }) => {
      const day = (n: number) => room.write(`day${n}.csv`, `city,n\nOslo,${n}\n`);
      await pc.cli('put', day(1), '--as', 'sales');
      await pc.cli('run', 'wordcount', '@sales', '--as', 'counts');
      using node = await pc.connect();
      await using page = await openPage(browser, await addressOf(pc), { locale });
      const visit = (path: string) => page.evaluate(`location.hash = '#${path}'`);
      const answer = (name: string) =>
        page.getByRole('dialog').getByRole('button', { name, exact: true }).click();
      await visit(`/data/${(await node.call('dataset', { dataset: 'sales' })).id}`);
      await expect.poll(() => shownRows(page)).toEqual([['Oslo', '1']]);
      await drop(page, day(2));
      await answer(words.data.append);
      await expect
        .poll(() => shownRows(page))
        .toEqual([
          ['Oslo', '1'],
          ['Oslo', '2'],
        ]);
      await drop(page, day(3));
      await answer(words.data.replace);
      await expect.poll(() => shownRows(page)).toEqual([['Oslo', '3']]);

      const pickAll = page.getByRole('checkbox', { name: words.common.pickAll });
      const counted = (text: string, count: number) => text.replace('{{count, number}}', String(count));
      await visit('/jobs');
      await pickAll.check();
      expect(await seriousViolations(page)).toEqual([]);
      await button(page, counted(words.job.forgetSeveral, 1)).click();
      await answer(words.job.forget);
      await page.getByText(words.job.noneTitle).waitFor();
      await visit('/data');
      await pickAll.check();
      await button(page, counted(words.data.deleteSeveral, 2)).click();
      await answer(words.data.delete);
      await page.getByText(words.data.noneTitle).waitFor();
      expect(page.faults).toEqual([]);
    },
  );
});
