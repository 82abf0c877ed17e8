import { readFileSync } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import type { Browser, Locator, Page } from 'playwright-core';
import { extract } from 'tar-stream';
import { beforeAll, describe, expect, test } from 'vitest';
import { Room, type Pc } from '../support/nodes.ts';
import { addressOf, button, CHROMIUM, drop, launch, link, openPage, shownRows } from './support/chromium.ts';
import { check, LANGUAGES } from './support/room-words.ts';

const CLIPS = ['-first $(touch x).raw', 'broken.raw', "day 2/it's <b>.raw", '课堂.raw'];
const bytesOf = (name: string) => Buffer.concat([Buffer.from([0, 0, 0, 0xff, 13, 10]), Buffer.from(name)]);

/** Fills in the words' values, in their order. */
const said = (words: string, ...values: (string | number)[]) =>
  words.replaceAll(/\{\{.*?\}\}/g, () => String(values.shift()));

const choose = (page: Page, name: string) => page.getByRole('radio', { name, exact: true }).check();
const field = (page: Page, name: string) => page.getByRole('textbox', { name, exact: true });
const counts = (page: Page) => page.locator('.runs-view .legend > span').allTextContents();

async function saved(from: Locator): Promise<Buffer> {
  const [download] = await Promise.all([from.page().waitForEvent('download'), from.click()]);
  return readFileSync(await download.path());
}

async function filesIn(tar: Buffer): Promise<Record<string, Buffer>> {
  const entries = extract();
  entries.end(tar);
  const files: Record<string, Buffer> = {};
  for await (const entry of entries) files[entry.header.name] = await buffer(entry);
  return files;
}

describe.skipIf(!CHROMIUM || process.platform === 'win32')('a command for each file or value', () => {
  let room: Room;
  let browser: Browser;
  let pc: Pc;
  beforeAll(async () => {
    room = new Room();
    [browser, [pc]] = await Promise.all([launch(), room.cluster(1, { args: ['--slots', '2'] })]);
    return () => Promise.all([browser.close(), room[Symbol.asyncDispose]()]);
  });

  describe.each(LANGUAGES)('in $locale', ({ locale, words }) => {
    const open = async () => openPage(browser, await addressOf(pc), { locale });

    test('a dropped folder is tried and run, its failed run is fixed, and its files are saved', async () => {
      for (const name of [...CLIPS, '.DS_Store']) room.write(`clips-${locale}/${name}`, bytesOf(name));
      await using page = await open();
      await drop(page, room.path(`clips-${locale}`));
      const line = field(page, words.command.line);
      await line.fill(
        'if [ {} = broken.raw ]; then echo "no header" >&2; exit 3; fi; cp {} {.}.out; wc -c < ',
      );
      await button(page, '{}').click();
      await page.getByRole('radio', { name: '课堂.raw' }).check();
      await button(page, words.command.tryFile).click();
      const trial = page.getByRole('region', { name: words.command.tried, exact: true });
      await trial.getByText('课堂.out').waitFor();
      expect((await trial.locator('pre').innerText()).trim()).toBe('16');
      await check(page, 'command-tried');

      await button(page, words.work.run).click();
      await page.locator('.runs-outcome').waitFor();
      await expect
        .poll(() => counts(page))
        .toEqual([`✓${words.runState.succeeded} 3`, `×${words.runState.failed} 1`]);
      const panel = page.locator('.run-panel');
      await panel.getByText('no header').waitFor();
      await check(page, 'command-failed');
      await page.getByRole('listbox').press('ArrowRight');
      await panel.getByRole('heading', { name: CLIPS[2] }).waitFor();
      expect(await saved(panel.getByRole('link', { name: "it's <b>.out" }))).toEqual(bytesOf(CLIPS[2]!));
      expect(String(await saved(link(page, words.runs.saveOutput))).trim()).toBe('24');

      await button(page, words.runs.fix).click();
      await page.locator('.workbench').getByText('no header', { exact: true }).waitFor();
      await line.fill('echo mended > {.}.out');
      await check(page, 'command-fix');
      await button(page, words.command.retry).click();
      await page.getByText(said(words.runs.allSucceeded_other, 4)).waitFor();
      expect(await filesIn(await saved(link(page, said(words.runs.saveFiles_other, 4))))).toEqual({
        ...Object.fromEntries(CLIPS.map((name) => [name.replace('.raw', '.out'), bytesOf(name)])),
        'broken.out': Buffer.from('mended\n'),
      });
      await choose(page, words.job.result);
      await expect.poll(async () => (await shownRows(page)).map(([file]) => file)).toEqual(CLIPS);
      await check(page, 'command-result');
      await choose(page, words.job.runs);
      await link(page, words.runs.earlier).click();
      await link(page, words.runs.openRetry).waitFor();
      await check(page, 'command-retried');
    });

    test('a grid of values runs a script with a side file, and is edited again as it was', async () => {
      await using page = await open();
      await link(page, words.nav.new).click();
      await drop(
        page,
        room.write('scale.sh', 'echo "{\\"total\\": $(($1 * $2 + $(cat ref/offset.txt)))}"\n'),
      );
      await page.locator('.cm-content').waitFor();
      await choose(page, words.kind.command);
      await choose(page, words.command.over.grid);
      room.write('ref/offset.txt', '100');
      await drop(page, room.path('ref'));
      await page.locator('.file-list').getByText('ref/').waitFor();
      await field(page, words.command.line).fill('sh scale.sh {a} {b}');
      await button(page, words.work.addParam).click();
      const cells = page.locator('.values input');
      for (const [index, text] of ['a', '1..x', 'b', '10,20'].entries()) await cells.nth(index).fill(text);
      await button(page, words.work.run).click();
      await cells.nth(1).and(page.locator('[aria-invalid=true]')).fill('1..3');
      await page.getByText(said(words.count.runs_other, 6), { exact: true }).waitFor();
      await field(page, words.options.timeout).fill('90');
      await field(page, words.command.line).press('ControlOrMeta+Enter');
      await page.locator('.trial').getByText('{"total": 110}').waitFor();
      await check(page, 'command-grid');

      await button(page, words.work.run).click();
      const table = String(await saved(link(page, words.runs.saveTable)));
      expect(
        table
          .trim()
          .split(/\r?\n/)
          .map((row) => row.split(',').at(-1)),
      ).toEqual(['total', 110, 120, 120, 140, 130, 160].map(String));
      await page.locator('.run-grid canvas').click({ position: { x: 70, y: 20 } });
      await page.locator('.run-panel').getByRole('heading', { name: 'a=1 b=20' }).waitFor();
      await choose(page, words.job.setup);
      await page.getByText('sh scale.sh {a} {b}').waitFor();
      await check(page, 'command-options');

      await button(page, words.job.edit).click();
      await page.locator('.cm-content').getByText('offset.txt').waitFor();
      await page.reload();
      await expect
        .poll(() => cells.evaluateAll((inputs: any[]) => inputs.map(({ value }) => value)))
        .toEqual(['a', '1..3', 'b', '10,20']);
      expect(await field(page, words.options.timeout).inputValue()).toBe('90');
      expect(page.faults).toEqual([]);
    });
  });

  test("a run's output opens while others run, and a cancelled job keeps it and is retried", async () => {
    await using page = await openPage(browser, await addressOf(pc));
    await link(page, 'New job').click();
    await choose(page, 'Command');
    await choose(page, 'List');
    await field(page, 'Values').fill('quick one\nendless\n');
    await field(page, 'Command').fill('echo {}; while [ {} = endless ]; do sleep 1; done');
    await button(page, 'Run').click();
    await expect.poll(() => counts(page)).toEqual(['✓Succeeded 1', '×Failed 0', 'Running 1', 'Waiting 0']);
    await page.locator('.run-panel pre').getByText('quick one').waitFor();
    await check(page, 'command-running');
    await button(page, 'Cancel job').click();
    await page.getByRole('dialog').getByRole('button', { name: 'Cancel job' }).click();
    await expect.poll(() => counts(page)).toEqual(['✓Succeeded 1', 'Not run 1']);
    await button(page, 'Retry one run').click();
    await link(page, 'The job that this retries').waitFor();
    await expect.poll(() => counts(page)).toEqual(['✓Succeeded 1', '×Failed 0', 'Running 1', 'Waiting 0']);
    await pc.cli('cancel', page.url().split('/').at(-1)!);
    await button(page, 'Retry one run').waitFor();
    expect(page.faults).toEqual([]);
  });

  test('a problem file offers a command, whose clashing files are kept and feed the next job', async () => {
    await using page = await openPage(browser, await addressOf(pc));
    for (const name of ['a.txt', 'b.txt']) room.write(`mixed/${name}`, 'text\n');
    room.write('mixed/c.bin', bytesOf('c'));
    await drop(page, room.path('mixed'));
    await button(page, 'Run a command on each file').click();
    await field(page, 'Command').fill('echo seen > note.txt');
    await button(page, 'Run').click();
    await page.getByText('Several runs wrote note.txt.').waitFor();
    await choose(page, 'Result');
    await button(page, 'Use as input').click();
    await field(page, 'Command').waitFor();
    await choose(page, 'Built-in');
    await page.getByRole('cell', { name: 'seen' }).first().waitFor();
    await button(page, 'Run').click();
    await expect.poll(() => shownRows(page)).toEqual([['seen', '3']]);
    expect(page.faults).toEqual([]);
  });

  test('a job from the command line is edited, unless the form would lose part of it', async () => {
    const lastJob = async () => JSON.parse(await pc.cli('jobs', '--json')).sort((a, b) => b.at - a.at)[0].id;
    await using page = await openPage(browser, await addressOf(pc));
    const edit = async (...args: string[]) => {
      await pc.cli('each', ...args, '--', 'echo', 'n is {}');
      await page.goto(page.url().replace(/#.*/, `#/jobs/${await lastJob()}`));
      await button(page, 'Edit').click();
    };
    await edit('--range', '1..2');
    await expect.poll(() => field(page, 'Command').inputValue()).toBe("echo 'n is {}'");
    expect(await field(page, 'Range').inputValue()).toBe('1..2');
    await edit('--range', '1..2', '--list', 'a');
    await page.getByText('only the command line can give').waitFor();
  });
});
