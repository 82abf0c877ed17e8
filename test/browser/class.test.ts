import { join } from 'node:path';
import type { Browser, Page } from 'playwright-core';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { formatCredentials } from '../../core/api/contract/credentials.ts';
import { readAddress } from '../../main/address.ts';
import { Room, type Pc } from '../support/nodes.ts';
import {
  addressOf,
  button,
  CHROMIUM,
  drop,
  launch,
  link,
  openPage,
  seriousViolations,
  shownRows,
} from './support/chromium.ts';

const PASSPHRASE = 'correct horse battery';
const SECRETS = /ann-secret|ann-notes|tally\.js|hw1/;

const room = new Room();
const codes = new Map<string, string>();
let pc: Pc;
let browser: Browser;
let admin: Awaited<ReturnType<typeof openPage>>;
/** One window of an OS account that the whole class uses. */
let seat: typeof admin;
let annsJob: string;

/** Checks the screen. With LABREDUCE_SCREENSHOTS set to a folder, also saves it in both languages and themes. */
async function inspect(page: Page, name: string) {
  expect(await seriousViolations(page)).toEqual([]);
  const folder = process.env.LABREDUCE_SCREENSHOTS;
  if (!folder) return;
  for (const [look, colorScheme, width] of [
    ['en', 'light', 1280],
    ['zh', 'dark', 800],
  ] as const) {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height: 720 });
    await page.screenshot({ path: join(folder, `${name}-${look}.png`) });
    await page.locator('.top button[lang]').dispatchEvent('click');
  }
  await page.emulateMedia({ colorScheme: 'light' });
  await page.setViewportSize({ width: 1280, height: 720 });
}

const field = (page: Page, name: string) => page.getByLabel(name, { exact: true });
const row = (page: Page, name: string) => page.getByRole('row').filter({ hasText: name });
const answer = (page: Page, name: string) =>
  page.getByRole('dialog').getByRole('button', { name, exact: true });

async function signIn(name: string) {
  await link(seat, 'Sign in').click();
  await field(seat, 'Name').fill(name);
  const code = codes.get(name);
  if (codes.delete(name)) {
    await seat.getByRole('radio', { name: 'I have a one-time code' }).check();
    await field(seat, 'One-time code').fill(code!);
    await field(seat, 'New passphrase').fill(PASSPHRASE);
    await field(seat, 'New passphrase again').fill(PASSPHRASE);
    if (name === 'Ann') await inspect(seat, 'first-sign-in');
  } else await field(seat, 'Passphrase').fill(PASSPHRASE);
  await button(seat, 'Sign in').click();
  await link(seat, name).waitFor();
}

async function signOut() {
  await button(seat, 'Sign out').click();
  await seat.getByText('You are signed out.').waitFor();
}

async function runHomework(each: number, words: string, share: string) {
  await link(seat, 'New job').first().click();
  await drop(seat, room.write(`${words}.txt`, `${each === 1 ? 'ann-secret' : 'milk'}\ntea\ntea\n`));
  await seat.getByRole('cell', { name: 'tea' }).first().waitFor();
  const code = `export default {\n  map(line, emit) { emit(line, ${each}) },\n  combine: (a, b) => a + b,\n};`;
  await drop(seat, room.write(each === 1 ? 'tally.js' : 'sum.js', code));
  await seat.getByRole('textbox', { name: /\.js$/ }).waitFor();
  await seat.getByText('More options').click();
  await field(seat, 'Name of the result').fill('hw1');
  await field(seat, 'Share with').fill(share);
}

const browserStorage = (page: Page): Promise<string> =>
  page.evaluate(`(async () => {
    const settled = (request) => new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
    const kept = [];
    for (const { name } of await indexedDB.databases()) {
      const database = await settled(indexedDB.open(name));
      for (const store of database.objectStoreNames)
        kept.push(...(await settled(database.transaction(store).objectStore(store).getAllKeys())));
    }
    const others = Object.keys(localStorage).filter((key) => key !== 'preferences');
    return [...Object.values(sessionStorage), ...others, ...kept, ...(await caches.keys())].join(' ');
  })()`);

describe.skipIf(!CHROMIUM)('a class', () => {
  let accountToken: string;

  beforeAll(async () => {
    [pc, browser] = await Promise.all([room.pc('pc').start(), launch()]);
    const { port, token } = readAddress(pc.home)!;
    accountToken = formatCredentials({ token, userName: 'lab', secret: 'shared' });
    admin = await openPage(browser, await addressOf(pc));
    seat = await openPage(browser, `http://127.0.0.1:${port}/#token=${accountToken}`);
    for (const page of [admin, seat]) page.setDefaultTimeout(15_000);
  });

  afterAll(async () => {
    await browser.close();
    await room[Symbol.asyncDispose]();
  });

  test('the admin drops the class list, and prints the codes', async () => {
    await link(admin, 'People').click();
    await admin.getByText('Bring a class into the room').waitFor();
    expect(await admin.getByText(/^Sign in$|^Hand-ins$/).count()).toBe(0);
    await inspect(admin, 'no-people');
    await drop(admin, room.write('class.csv', 'Name,Seat\nAnn,1\nBob,2\n陈小明,3\n'));
    await field(admin, 'Group').fill('stats');
    await inspect(admin, 'import');
    await answer(admin, 'Add').click();
    await row(admin, '陈小明').waitFor();
    await button(admin, 'Add people').click();
    await field(admin, 'Names').fill('Prof\n\nGuest\n');
    await answer(admin, 'Add').click();
    await button(admin, 'Remove Guest').click();
    await answer(admin, 'Remove').click();
    await row(admin, 'Guest').waitFor({ state: 'detached' });
    const oldCode = await admin.locator('.slips li', { hasText: 'Bob' }).locator('code').innerText();
    await button(admin, 'Make a new code for Bob').click();
    await answer(admin, 'Make a new code').click();
    await admin.getByText(oldCode).waitFor({ state: 'detached' });
    await button(admin, 'Quotas').click();
    await field(admin, 'For').selectOption('stats');
    await field(admin, 'Gigabytes').fill('0.001');
    await inspect(admin, 'quota');
    await answer(admin, 'Set the quota').click();
    await row(admin, 'Ann').getByText('0 B of 1 MB').waitFor();
    expect(JSON.parse(await pc.cli('people', 'list', '--json'))).toContainEqual(
      expect.objectContaining({ name: 'Ann', quotaBytes: Math.round(0.001 * 2 ** 30) }),
    );
    await inspect(admin, 'people');

    await admin.emulateMedia({ media: 'print' });
    const printed = await admin.locator('body').innerText();
    if (process.env.LABREDUCE_SCREENSHOTS) await inspect(admin, 'slips');
    await admin.emulateMedia({ media: 'screen' });
    for (const [, name, code] of printed.matchAll(/(.+)\n+(.+)\n+In LabReduce.*/g)) codes.set(name!, code!);
    expect([...codes.keys()].sort()).toEqual(['Ann', 'Bob', 'Prof', '陈小明']);
    expect(printed).not.toMatch(/Settings|Print|1 MB/);
  });

  test('a student signs in, hands in, and leaves nothing behind', async () => {
    await seat.reload();
    await signIn('Ann');
    expect(await link(seat, 'People').count()).toBe(0);
    await runHomework(1, 'ann-notes', 'Porf');
    await button(seat, 'Run').click();
    await seat.locator('.field', { hasText: 'Share with' }).getByRole('alert').waitFor();
    await inspect(seat, 'new-job');
    await field(seat, 'Share with').fill('Prof');
    await button(seat, 'Run').click();
    await expect.poll(() => shownRows(seat)).toContainEqual(['ann-secret', '1']);
    annsJob = new URL(seat.url()).hash;
    await button(seat, 'Share…').click();
    await field(seat, 'Share with').fill('stats, everyone');
    await answer(seat, 'Share').click();
    await button(seat, 'Stop sharing with stats').waitFor();
    await inspect(seat, 'share');
    await button(seat, 'Stop sharing with stats').click();
    await button(seat, 'Stop sharing with everyone').click();
    await seat.getByText('Shared with Prof', { exact: true }).waitFor();
    await answer(seat, 'Close').click();
    await inspect(seat, 'result');
    await link(seat, 'New job').first().click();
    await drop(seat, room.write('ann-notes-2.txt', 'ann-secret\n'));
    await seat.getByRole('cell', { name: 'ann-secret' }).waitFor();
    expect((await browserStorage(seat)).split(' ').filter((kept) => /^[\da-f-]{36}$/.test(kept))).toEqual([]);

    const token = await seat.evaluate<string>('sessionStorage.token');
    await signOut();
    await inspect(seat, 'signed-out');
    expect(await browserStorage(seat)).toBe(accountToken);
    const headers = { authorization: `Bearer ${token}` };
    const replayed = await fetch(new URL('/api/jobs', seat.url()), { method: 'POST', headers, body: '{}' });
    expect(await replayed.json()).toMatchObject({ code: 'session-ended' });
    await seat.goBack();
    await seat.getByText('It has not been shared with you.').waitFor();
    expect(await seat.content()).not.toMatch(SECRETS);
  });

  test('the next student sees that Ann had a job, and nothing else of hers', async () => {
    await signIn('Bob');
    for (const [page, shown] of [
      ['Map', 'ready'],
      ['New job', 'Drafts'],
      ['Data', 'No data'],
      ['Hand-ins', 'Nothing has been handed in'],
      ['Jobs', 'Private'],
    ] as const) {
      await seat.getByRole('navigation').getByRole('link', { name: page }).click();
      await seat.getByRole('main').getByText(shown).first().waitFor();
      expect((await seat.content()).replace('such as hw1', '')).not.toMatch(SECRETS);
    }
    expect(await row(seat, 'Ann').getByRole('link').count()).toBe(0);
    await seat.evaluate(`location.hash = '${annsJob}'`);
    await seat.getByRole('heading', { name: 'Ann’s job' }).waitFor();
    await inspect(seat, 'private-job');

    await runHomework(2, 'bob-words', 'Prof');
    await button(seat, 'Run').click();
    await expect.poll(() => shownRows(seat)).toContainEqual(['tea', '4']);
    await link(seat, 'Jobs').click();
    await inspect(seat, 'jobs');
  });

  test('a full quota is refused with the largest things to delete', async () => {
    using node = await pc.connect();
    await node.post('setQuota', { name: 'Bob', quota: 10 });
    await link(seat, 'New job').first().click();
    await drop(seat, room.write('more.txt', 'more\n'));
    await seat.getByText(/no room in your quota.*bob-words/).waitFor();
    await inspect(seat, 'quota-full');
    await link(seat, 'Make room').click();
    await seat.getByText(/ of 10 B/).waitFor();
    await inspect(seat, 'account');
    await button(seat, 'Delete bob-words').click();
    await answer(seat, 'Delete').click();
    await link(seat, 'bob-words').waitFor({ state: 'detached' });
    await signOut();
  });

  test('the instructor sees who handed in, their code, and whose result is right', async () => {
    await signIn('Prof');
    await link(seat, 'Hand-ins').click();
    await field(seat, 'Expected from the group').fill('stats');
    await row(seat, '陈小明').getByText('Not handed in').waitFor();
    await drop(seat, room.write('right.txt', 'ann-secret\t1\r\ntea\t2'));
    await row(seat, 'Ann').getByText('Equal').waitFor();
    await row(seat, 'Bob').getByText('Different').waitFor();
    await inspect(seat, 'hand-ins');
    await button(seat, 'Bob’s code').click();
    await seat.getByText('emit(line, 2)').waitFor();
    await inspect(seat, 'code');
    await answer(seat, 'Close').click();
    await link(seat, 'Data').click();
    await row(seat, 'Ann').getByText('Shared with you').waitFor();
    expect(await seat.getByRole('button', { name: /^(Delete|Rename|Share)/ }).count()).toBe(0);
    expect(await seat.content()).not.toContain('ann-notes');
    await link(admin, 'Data').click();
    await inspect(admin, 'data');
    await signOut();
  });

  test('a window that is left alone warns, and then signs out', async () => {
    await seat.clock.install();
    await signIn('Ann');
    await seat.clock.fastForward('14:10');
    await seat.getByText('Are you still there?').waitFor();
    await inspect(seat, 'idle');
    await button(seat, 'Stay signed in').click();
    await seat.getByRole('dialog').waitFor({ state: 'detached' });
    await seat.clock.fastForward('14:10');
    await seat.getByText('Are you still there?').waitFor();
    await seat.clock.fastForward('01:00');
    await seat.getByText('This window was not in use').waitFor();
    expect(await browserStorage(seat)).toBe(accountToken);
  });

  test('a reset signs the person out at once', async () => {
    await signIn('Ann');
    await pc.cli('people', 'reset', 'Ann');
    await seat.getByText('Your session has ended.').waitFor();
    await field(seat, 'Name').fill('Ann');
    await field(seat, 'Passphrase').fill(PASSPHRASE);
    await button(seat, 'Sign in').click();
    await seat.getByText('passphrase or code, is wrong').waitFor();
    expect([...admin.faults, ...seat.faults]).toEqual([]);
  });
});
