import { globSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { buildChannel, MICROMAMBA, printing } from '../support/channel.ts';
import { Room, until } from '../support/nodes.ts';
import {
  addressOf,
  button,
  CHROMIUM,
  drop,
  launch,
  openPage,
  seriousViolations,
  shownRows,
  tile,
} from './support/chromium.ts';

test.skipIf(!CHROMIUM || !MICROMAMBA)(
  'a draft names packages, the map shows them being installed, and the job lists them',
  async () => {
    await using room = new Room();
    const waits = {
      'bin/.greet-post-link.sh': 'touch "$PREFIX/began"; until [ -e "$PREFIX/go" ]; do sleep 0.1; done',
    };
    const env = buildChannel(room.path('channel'), [printing('greet', 'hello $line', { files: waits })]);
    const [pc] = await room.cluster(1, { env });
    await using browser = await launch();
    await using page = await openPage(browser, await addressOf(pc));
    await using map = await openPage(browser, await addressOf(pc));
    await drop(page, room.write('names.txt', 'Ada\n'));
    await page.locator('label', { hasText: 'Streaming' }).click();
    await page.getByRole('textbox', { name: /^Mapper/ }).fill('greet');
    await page.getByRole('textbox', { name: /^Reducer/ }).fill('');
    const box = page.getByLabel('Packages');
    await box.fill('gret');
    await box.press('Enter');
    await page.getByText('No package “gret” was found.').waitFor();
    await box.fill('greet');
    await box.press('Enter');
    await page.getByText(/^Stored for/).waitFor();
    expect(await seriousViolations(page)).toEqual([]);
    await button(page, 'Run').click();
    await tile(map, 'pc1').getByText('Installing').waitFor();
    await map.getByText('Installing the job’s packages on pc1.').waitFor();
    const began = await until(
      'the script',
      () => globSync(join(pc.home, 'clusters/*/environments/*/env/began'))[0],
    );
    writeFileSync(join(began, '../go'), '');
    await expect.poll(async () => (await shownRows(page)).flat()).toContain('hello Ada');
    await page.locator('label', { hasText: 'Options' }).click();
    await page.getByText('Exact versions (1)').click();
    await page.getByText('1.0', { exact: true }).waitFor();
    expect(page.faults).toEqual([]);
  },
);
