import { mkdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { en } from '../../renderer/i18n/en.ts';
import { zh } from '../../renderer/i18n/zh.ts';
import { agreement, Room, until } from '../support/nodes.ts';
import { addressOf, CHROMIUM, launch, openPage, shownRows } from './support/chromium.ts';

test.skipIf(!CHROMIUM || process.platform === 'win32')(
  "a job's page follows a backup attempt, a lost one and a change of master",
  async () => {
    await using room = new Room();
    const pcs = await room.cluster(3, { args: ['--slots', '1', '--allow-programs'] });
    const { master, backup } = await agreement(pcs);
    const others = pcs.filter((pc) => pc !== master);
    // The scripts speak through the job's log, and listen for files in a folder that they can only read.
    const gates = room.path('gates');
    mkdirSync(gates);
    await Promise.all(pcs.map((pc) => pc.cli('settings', `programFolders=${gates}`)));
    const waitFor = (gate: string) =>
      `while [ -d '${gates}' ] && [ ! -e '${gates}/${gate}' ]; do sleep 0.1; done`;
    room.write(
      'map.sh',
      `#!/bin/sh
while read n; do
  echo "saw $n" >&2
  if [ $n = 1 ]; then
    me=$(basename "$(mktemp -u)")
    echo "asking as $me" >&2
    ${waitFor('chosen')}
    if [ -e '${gates}'/$me ]; then ${waitFor('end')}; fi
  fi
  printf '%s\\t1\\n' $n
done
`,
    );
    room.write('reduce.sh', `#!/bin/sh\necho reducing >&2\n${waitFor('end')}\ncat\n`);
    const steps = ['--mapper', 'map.sh', '--reducer', 'reduce.sh', '--reducers', '3'];
    const id = (await backup!.cli('run', '--range', '1..6', ...steps, '--detach')).trim();
    const logged = async (pattern: RegExp) => (await backup!.cli('logs', id)).match(pattern) ?? [];
    // The first attempt to meet record 1 stands still, so only a backup can finish its task.
    const first = await until('record 1 to be met', async () => (await logged(/(?<=asking as )\S+/))[0]);
    room.write(`gates/${first}`, '');
    room.write('gates/chosen', '');

    await using browser = await launch();
    const url = await addressOf(backup!);
    await using english = await openPage(browser, url);
    await using chinese = await openPage(browser, url, { locale: 'zh-CN' });
    const views = [
      { page: english, words: en },
      { page: chinese, words: zh },
    ];
    const total = async ({ page }: (typeof views)[number], name: string) =>
      Number(await page.locator('.facts > div', { hasText: name }).locator('dd').textContent());
    for (const view of views) {
      await view.page.getByRole('navigation').waitFor();
      await view.page.evaluate(`location.hash = '#/jobs/${id}'`);
      await view.page.getByRole('radio', { name: view.words.job.work }).click();
    }
    await until('every PC to reduce', async () => (await logged(/reducing/g)).length >= 3);
    for (const view of views)
      await expect.poll(() => total(view, view.words.totals.backups)).toBeGreaterThan(0);
    const lostBefore = await total(views[0]!, en.totals.lost);

    await master.stop();
    await agreement(others);
    for (const view of views)
      await expect.poll(() => total(view, view.words.totals.lost)).toBeGreaterThan(lostBefore);
    room.write('gates/end', '');

    for (const view of views) {
      const { page, words } = view;
      await page.getByRole('radio', { name: words.job.result }).waitFor();
      await page.getByRole('radio', { name: words.job.work }).check();
      expect(await total(view, words.totals.backups)).toBeGreaterThan(0);
      const told = new Set<string>();
      const timeline = page.locator('.timeline');
      for (let lane = 0; lane < 3; lane++) {
        for (const key of ['ArrowDown', ...Array(12).fill('ArrowLeft'), ...Array(12).fill('ArrowRight')]) {
          await timeline.press(key);
          told.add((await page.locator('.timeline + small').textContent())!);
        }
      }
      expect([...told].join('\n')).toContain(`${master.name} · ${words.attemptState.lost}`);
      expect([...told].join('\n')).toContain(words.timeline.backup);
      await page.getByRole('radio', { name: words.job.logs }).check();
      await page.locator('.log-lines').getByText('saw 6').first().waitFor();
      await page.getByRole('radio', { name: words.job.result }).check();
      await expect.poll(() => shownRows(page)).toEqual(['1', '2', '3', '4', '5', '6'].map((n) => [n, '1']));
      expect(page.faults).toEqual([]);
    }
  },
);
