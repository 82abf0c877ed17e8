import { existsSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { delimiter, join } from 'node:path';
import { chromium, type Browser, type BrowserContextOptions, type Page } from 'playwright-core';
import type { Pc } from '../../support/nodes.ts';

export const CHROMIUM =
  process.env.LABREDUCE_CHROMIUM ??
  (process.env.PATH ?? '')
    .split(delimiter)
    .flatMap((folder) => ['chromium', 'chromium-browser', 'google-chrome'].map((name) => join(folder, name)))
    .find((path) => existsSync(path));

if (!CHROMIUM)
  console.warn('Browser tests are skipped: no chromium is on PATH, and LABREDUCE_CHROMIUM is not set.');

export function launch(): Promise<Browser> {
  return chromium.launch({
    executablePath: CHROMIUM,
    // Users have scroll bars, and they take room.
    ignoreDefaultArgs: ['--hide-scrollbars'],
    args: [
      '--disable-gpu',
      '--disable-quic',
      '--no-first-run',
      '--disable-background-networking',
      '--disable-component-update',
      '--disable-sync',
    ],
  });
}

/** `faults` gathers what the page threw, and what its Content-Security-Policy had to stop. */
export async function openPage(browser: Browser, url: string, options: BrowserContextOptions = {}) {
  const context = await browser.newContext({
    viewport: { width: 1280, height: 720 },
    locale: 'en-GB',
    reducedMotion: 'reduce',
    ...options,
  });
  const page = await context.newPage();
  page.setDefaultTimeout(90_000);
  const faults: string[] = [];
  page.on('pageerror', (error) => faults.push(error.stack ?? error.message));
  page.on(
    'console',
    (message) => message.text().includes('Content Security Policy') && faults.push(message.text()),
  );
  await page.goto(url);
  return Object.assign(page, { faults, [Symbol.asyncDispose]: () => context.close() });
}

/** Drops files and folders from the disk onto the window, as a file manager does. */
export async function drop(page: Page, ...files: string[]): Promise<void> {
  await page.getByRole('navigation').waitFor();
  const devtools = await page.context().newCDPSession(page);
  for (const type of ['dragEnter', 'dragOver', 'drop'] as const) {
    await devtools.send('Input.dispatchDragEvent', {
      type,
      x: 400,
      y: 300,
      data: { items: [], files, dragOperationsMask: 1 },
    });
  }
}

export const button = (page: Page, name: string) => page.getByRole('button', { name, exact: true });
export const link = (page: Page, name: string) => page.getByRole('link', { name, exact: true });
export const tile = (page: Page, name: string) =>
  page.locator('.tile').and(page.getByTitle(name, { exact: true }));

/** The cells of the result's rows that are on screen. */
export function shownRows(page: Page): Promise<string[][]> {
  return page.$$eval('[role=rowgroup] > [aria-busy=false]', (rows) =>
    rows.map((row) => [...row.querySelectorAll('[role=cell]')].map((cell) => cell.textContent)),
  );
}

const AXE = readFileSync(createRequire(import.meta.url).resolve('axe-core/axe.min.js'), 'utf8');

/** What axe-core rates as serious or critical on the page as it is now. */
export async function seriousViolations(page: Page): Promise<string[]> {
  if (!(await page.evaluate('"axe" in window'))) await page.evaluate(AXE);
  const { violations } = await page.evaluate<any>('axe.run({ resultTypes: ["violations"] })');
  return violations
    .filter(({ impact }: any) => impact === 'serious' || impact === 'critical')
    .flatMap(({ id, nodes }: any) => nodes.map((node: any) => `${id}: ${node.html} ${node.failureSummary}`));
}

export async function addressOf(pc: Pc): Promise<string> {
  using node = await pc.connect();
  return await node.uiUrl();
}
