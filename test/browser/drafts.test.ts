import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import type { Browser, Page } from 'playwright-core';
import { afterEach, beforeAll, describe, expect, test } from 'vitest';
import { formatCredentials, parseCredentials } from '../../core/api/contract/credentials.ts';
import { runShell } from '../../main/desktop/shell.ts';
import { electronStandIn } from '../support/electron-stand-in.ts';
import { Room, type Pc } from '../support/nodes.ts';
import { addressOf, button, CHROMIUM, drop, launch, link, openPage, shownRows } from './support/chromium.ts';

const COUNT = 'export default { map(line, emit) { emit(line, 1) }, combine: (a, b) => a + b }';
const MAPPER =
  'import sys\ndef map(line):\n    return line.strip()\nfor line in sys.stdin:\n    print(map(line), 1, sep="\\t")\n';
const REDUCER = 'import sys\nprint("lines", len(list(sys.stdin)), sep="\\t")\n';

describe.skipIf(!CHROMIUM)('drafts', () => {
  let room: Room;
  let browser: Browser;
  let pc: Pc;
  let page: Awaited<ReturnType<typeof openPage>>;
  let accounts = 0;

  beforeAll(async () => {
    room = new Room();
    [browser, pc] = await Promise.all([launch(), room.pc('pc').start()]);
    await pc.cli('put', room.write('fruit.txt', 'apple\napple\nfig\n'), '--as', 'fruit');
    return () => Promise.all([browser.close(), room[Symbol.asyncDispose]()]);
  });
  afterEach(async ({ task }) => {
    if (task.result?.state === 'fail')
      console.error(`The page showed:\n${await page.locator('body').innerText()}`);
    await page[Symbol.asyncDispose]();
    expect(page.faults).toEqual([]);
  });

  /** Each test is another account of the PC, and so starts with no drafts. */
  async function start(locale = 'en-GB'): Promise<string> {
    const url = new URL(await addressOf(pc));
    const credentials = parseCredentials(new URLSearchParams(url.hash.slice(1)).get('token')!);
    url.hash = `token=${formatCredentials({ ...credentials, userName: `user${accounts++}` })}`;
    page = await openPage(browser, url.href, { locale });
    await page.locator('nav a[href$="/new"]').click();
    await page.locator('.drop-zone').waitFor();
    return url.href;
  }
  const saved = (on: Page = page) => on.locator('[data-saving=saved]').waitFor();
  const code = (on: Page = page) => on.locator('.cm-content').innerText();
  const kind = (name: string, on: Page = page) => on.getByRole('radio', { name, exact: true }).click();
  const role = (name: string) => page.getByLabel(`Role of ${name}`, { exact: true });
  const useStored = (name: string) => page.getByLabel('Or use a stored').selectOption({ label: name });
  async function type(text: string, on: Page = page) {
    await on.locator('.cm-content').click();
    await on.keyboard.press('ControlOrMeta+a');
    await on.keyboard.insertText(text);
  }
  async function openLatestJob() {
    await link(page, 'Jobs').click();
    await page.locator('.list tbody a').first().click();
  }

  test('a past job shows its options, and they stay with it', async () => {
    await pc.cli('run', room.write('each.js', COUNT), '@fruit', '--reducers', '0', '--skip-bad-records');
    await start();
    await openLatestJob();
    await button(page, 'Edit').click();
    await page.locator('summary').getByText('Reducers: 0').waitFor();
    await page.locator('summary').getByText('Skip bad records: on').waitFor();
    await drop(page, room.write('more.txt', 'apple apple\n'));
    await page.getByRole('cell', { name: 'apple apple' }).waitFor();
    await kind('Built-in');
    await page.getByRole('radio', { name: 'Count words' }).check();
    expect(await page.locator('.set-option').count()).toBe(0);
    await page.getByLabel('Name of the job').fill('Apples');
    await button(page, 'Run').click();
    await expect.poll(() => shownRows(page)).toEqual([['apple', '2']]);
    await page.getByRole('heading', { name: 'Apples', level: 1 }).waitFor();
  });

  test('Edit, Use as input and Open as code leave written code alone, and hide no parameter', async () => {
    await pc.cli('run', 'wordcount', '@fruit', '--param', 'seed=7');
    await start();
    await kind('TypeScript');
    await type('// precious');
    await page.getByLabel('Name of the job').fill('Mine');
    await openLatestJob();
    await button(page, 'Use as input').click();
    await page.locator('.preview td').first().waitFor();
    await openLatestJob();
    await button(page, 'Edit').click();
    expect(await page.getByLabel('seed', { exact: true }).inputValue()).toBe('7');
    await button(page, 'Open as code').click();
    expect(await page.locator('.param-row').getByLabel('Value').inputValue()).toBe('7');
    await kind('Built-in');
    await page.getByRole('radio', { name: 'Count words' }).waitFor();
    expect(await page.getByLabel('seed', { exact: true }).count()).toBe(0);
    await saved();
    await button(page, 'Drafts (5)').click();
    await link(page, 'Mine').click();
    await expect.poll(() => code()).toBe('// precious');
  });

  test('a reload keeps the whole draft, and asks again for files too large to keep', async () => {
    await start();
    await drop(page, room.write('few.txt', 'one\n'), room.write('count.js', COUNT));
    await page.getByRole('cell', { name: 'one' }).waitFor();
    await button(page, 'Add a parameter').click();
    await page.locator('.param-row').getByLabel('Name').fill('n');
    await page.keyboard.press('Enter');
    await saved();
    // The last keystrokes never reach the node.
    await page.route('**/api/saveDraft', () => {}, { times: 1 });
    await type(`${COUNT} // mine`);
    await page.reload();
    await page.getByRole('cell', { name: 'one' }).waitFor();
    await expect.poll(() => code()).toContain('// mine');
    expect(await page.locator('.param-row').getByLabel('Name').inputValue()).toBe('n');
    expect(await pc.cli('jobs')).not.toContain('count.js');

    await button(page, 'Remove few.txt').click();
    const large = room.write('large.txt', 'line\n'.repeat(2_100_000));
    await drop(page, large);
    await page.getByLabel('Store as').fill('big');
    await saved();
    await page.reload();
    await page.getByText(/Pick these again.*large\.txt/).waitFor();
    await drop(page, large);
    await expect.poll(() => page.getByLabel('Store as').inputValue()).toBe('big');
  });

  test('code outlives a change of kind and two tabs, and another account does not see it', async () => {
    const url = await start();
    await kind('Python');
    await type('# first');
    await saved();
    const address = page.url();
    await kind('TypeScript');
    await expect.poll(() => code()).toContain('defineJob');
    await kind('Python');
    await expect.poll(() => code()).toBe('# first');

    const other = await page.context().newPage();
    await other.goto(url);
    await other.getByRole('navigation').waitFor();
    await other.goto(address);
    await type('# second', other);
    await expect.poll(() => code()).toBe('# second');
    const held = Promise.withResolvers<void>();
    await page.route('**/api/saveDraft', (route) => held.promise.then(() => route.continue()), { times: 1 });
    await type('# here');
    await type('# there', other);
    await saved(other);
    held.resolve();
    await page.getByText('Both are kept').waitFor();
    await saved();
    await Promise.all([page.reload(), other.reload()]);
    expect([await code(), await code(other)]).toEqual(['# here', '# there']);

    await button(page, 'Drafts (2)').click();
    await button(page, 'Delete job.py').click();
    await page.getByRole('dialog').getByRole('button', { name: 'Delete' }).click();
    await button(page, 'Drafts (1)').waitFor();
    const mine = page.url();
    await page[Symbol.asyncDispose]();
    await start();
    await page.goto(mine);
    await page.getByRole('radio', { name: 'Count words' }).waitFor();
    await button(page, 'Drafts (0)').waitFor();
  });

  test('code that the browser held becomes a draft', async () => {
    await start();
    const state = { code: { python: [{ name: 'old.py', text: '# old' }] }, commands: {} };
    await page.evaluate((text) => localStorage.setItem('draft', text), JSON.stringify({ state, version: 1 }));
    await page.reload();
    await link(page, 'old.py').click();
    await expect.poll(() => code()).toBe('# old');
    await expect.poll(() => page.evaluate(() => localStorage.getItem('draft'))).toBe(null);
  });

  test.skipIf(process.platform === 'win32')(
    'scripts add up, one drop after another and among data',
    async () => {
      await pc.cli('settings', 'allowPrograms=true');
      await start();
      await drop(page, room.write('mapreduce_reducer.py', REDUCER));
      await role('mapreduce_reducer.py').waitFor();
      await drop(page, room.write('mapper.py', MAPPER), room.write('three.txt', 'a\nb\nc\n'));
      const roles = () =>
        Promise.all(
          ['mapreduce_reducer.py', 'mapper.py', 'three.txt'].map((name) => role(name).inputValue()),
        );
      expect(await roles()).toEqual(['reducer', 'mapper', 'data']);
      await drop(page, room.write('notes.txt', 'not data\n'));
      await role('notes.txt').selectOption('side');
      await button(page, 'notes.txt').waitFor();
      await page.locator('.job-form').scrollIntoViewIfNeeded();
      await button(page, 'Run').click();
      await expect.poll(() => shownRows(page)).toEqual([['lines', '3']]);
      await button(page, 'Edit').click();
      expect(await role('notes.txt').inputValue()).toBe('side');
    },
  );

  test('a side file is asked for when the code asks, and a trial goes when the code changes', async () => {
    await start();
    await useStored('fruit');
    const job = `const NAME = 'stop'; // task.side('gone')
      export default { map(line, emit, task) { if (![...task.side(NAME)].includes(line)) emit(line, 1) } }`;
    await drop(page, room.write('sides.js', job));
    await role('sides.js').waitFor();
    await button(page, 'Try on a sample').click();
    await page.getByRole('alert').getByText('Choose the data for “stop”').waitFor();
    await pc.cli('put', room.write('stop.txt', 'apple\n'), '--as', 'stop');
    await page.getByLabel('Data for “stop”', { exact: true }).selectOption({ label: 'stop' });
    await button(page, 'Try on a sample').click();
    await page.getByRole('group', { name: 'After map' }).getByRole('row', { name: 'fig 1' }).waitFor();
    await type(COUNT);
    await page.locator('.trial').waitFor({ state: 'detached' });

    await pc.cli('rm', 'stop');
    await page.getByText('has been deleted').waitFor();
    expect(await page.getByLabel('Data for “stop”', { exact: true }).inputValue()).toBe('');
  });

  test.each([
    [
      'record',
      "export default { map(line, emit) { if (line === '4321') throw Error('odd one'); emit('n', 1) } }",
    ],
    [
      'key',
      "export default { map(line, emit) { emit(line, 1) }, reduce(key) { if (key === '4321') throw Error('odd one') } }",
    ],
  ])('Fix the job tries the bad %s until it is mended', async (name, job) => {
    const numbers = Array.from({ length: 5000 }, (_, index) => `${index}\n`).join('');
    await start();
    await drop(page, room.write(`${name}.txt`, numbers), room.write('odd.js', job));
    await role('odd.js').waitFor();
    await button(page, 'Run').click();
    await button(page, 'Fix the job').first().click();
    await page.locator('.workbench .failure').getByText('4321', { exact: true }).waitFor();
    await button(page, 'Try on a sample').click();
    await page.locator('.trial .failure').getByText('4321', { exact: true }).waitFor();
    await type(COUNT);
    await button(page, 'Try on a sample').click();
    await page.getByText('no longer stops it').waitFor();
  });

  test('a slow Run leaves the next draft on the screen', async () => {
    await start();
    await useStored('fruit');
    const held = Promise.withResolvers<void>();
    await page.route('**/api/submit', (route) => held.promise.then(() => route.continue()));
    await button(page, 'Run').click();
    await link(page, 'New job').click();
    await page.locator('.drop-zone').waitFor();
    held.resolve();
    await page.getByText('“Count words” has started').waitFor();
    expect(await page.locator('.drop-zone').count()).toBe(1);
  });

  test('in Chinese, a search is plain text, and errors show at their fields', async () => {
    await start('zh-CN');
    await drop(page, room.write('app.log', '[ERROR] disk\nfine\n'));
    await page.getByRole('radio', { name: '查找行' }).check();
    await page.getByLabel('要查找的文字').fill('[ERROR');
    await page.getByLabel('正则表达式').check();
    await button(page, '运行').click();
    const fault = (label: string) =>
      page
        .locator('.field', { has: page.getByLabel(label) })
        .getByRole('alert')
        .innerText();
    expect(await fault('要查找的文字')).toMatch(/\p{Script=Han}/u);
    await page.getByLabel('正则表达式').uncheck();
    await page.locator('summary').click();
    await page.getByLabel('归约任务数').fill('-1');
    await page.locator('summary').click();
    await button(page, '运行').click();
    expect(await fault('归约任务数')).toMatch(/\p{Script=Han}/u);
    await page.getByLabel('归约任务数').fill('');
    await page.getByLabel('结果名称').fill('fruit');
    await button(page, '运行').click();
    expect(await fault('结果名称')).toContain('fruit');
    await page.getByLabel('结果名称').fill('');
    await button(page, '运行').click();
    await expect.poll(() => shownRows(page)).toEqual([['app.log', '1', '[ERROR] disk']]);
  });

  test('the shell’s window drops, opens and saves, and keeps its drafts when the port changes', async () => {
    const { electron, seen } = electronStandIn();
    const own = await room.pc('desk').start();
    let pointAt!: (node: any) => Promise<void>;
    await runShell(electron, {
      hidden: false,
      supervise: (watcher) => (
        (pointAt = async (node) => watcher.onNode(node, await node?.uiUrl())),
        new AsyncDisposableStack()
      ),
    });
    const window = seen.windows[0]!;
    using first = await own.connect();
    await pointAt(first);
    page = await openPage(browser, window.urls.at(-1)!);
    await drop(page, room.write('shell.js', COUNT));
    await role('shell.js').waitFor();
    // A file that misses the page would else take its place.
    expect(window.webContents.fire('will-navigate', { url: 'file:///shell.js' })).toBe(true);
    const [chooser] = await Promise.all([
      page.waitForEvent('filechooser'),
      button(page, 'Open files').click(),
    ]);
    await chooser.setFiles(room.write('lib.js', 'export const one = 1;'));
    expect(await role('lib.js').inputValue()).toBe('helper');

    await type(`${COUNT} // typed`);
    const [download] = await Promise.all([page.waitForEvent('download'), button(page, 'Save file').click()]);
    expect(readFileSync(await download.path(), 'utf8')).toBe(`${COUNT} // typed`);
    expect(window.webContents.fire('will-navigate', { url: download.url() })).toBe(false);
    let offered: unknown;
    const item = {
      getFilename: () => download.suggestedFilename(),
      setSaveDialogOptions: (options: unknown) => (offered = options),
      on() {},
    };
    electron.session.defaultSession.fire('will-download', {}, item);
    expect(offered).toEqual({ defaultPath: join('/downloads', 'shell.js') });

    await saved();
    await own.stop();
    await using squatter = createServer((socket) => socket.destroy());
    await once(squatter.listen(Number(new URL(page.url()).port), '127.0.0.1'), 'listening');
    using second = await (await own.start()).connect();
    await pointAt(second);
    expect(new URL(window.urls.at(-1)!).port).not.toBe(new URL(page.url()).port);
    await page.goto(window.urls.at(-1)!);
    await link(page, 'New job').click();
    await link(page, 'shell.js').click();
    await expect.poll(() => code()).toContain('// typed');
    await pointAt(undefined);
    electron.app.fire('will-quit');
  });
});
