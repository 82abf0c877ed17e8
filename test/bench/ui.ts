// node test/bench/ui.ts [first] [latency] [frames] [result] [drop] [folder] [small-files]
// Times the app in headless Chromium, which draws without a GPU. Build first.
// DROP_MB is the size for `drop` and `folder`.
import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { appendFileSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import type { Page } from 'playwright-core';
import prettyBytes from 'pretty-bytes';
import { addressOf, button, drop, launch, link, openPage, tile } from '../browser/support/chromium.ts';
import { GeneratedRoom } from '../browser/support/generated-room.ts';
import { replay } from '../browser/support/replay.ts';
import { agreement, Room, type Pc } from '../support/nodes.ts';

const LARGE_WINDOW = { viewport: { width: 1920, height: 1080 }, reducedMotion: 'no-preference' } as const;
const DROP_BYTES = Number(process.env.DROP_MB ?? 2000) * 1e6;

await using browser = await launch();

function spread(times: number[]): string {
  const at = (share: number) =>
    times.toSorted((a, b) => a - b)[Math.ceil(times.length * share) - 1]!.toFixed(1);
  return `median ${at(0.5)} ms, 95% ${at(0.95)} ms, worst ${at(1)} ms (of ${times.length})`;
}

/** From the start of `act` until the frame that shows the selector has been drawn. */
async function timeUntilShown(page: Page, selector: string, act: () => unknown): Promise<number> {
  const watcher = await page.evaluateHandle((wanted) => {
    const shownAt = new Promise<number>((resolve) => {
      const look = () =>
        document.querySelector(wanted) ? setTimeout(() => resolve(Date.now())) : requestAnimationFrame(look);
      look();
    });
    return { shownAt };
  }, selector);
  const start = Date.now();
  await act();
  return (await watcher.evaluate(({ shownAt }) => shownAt)) - start;
}

async function latency() {
  await using room = new Room();
  const pcs = await room.cluster(4, { args: ['--slots', '1'] });
  const { master, backup } = await agreement(pcs);
  const [here, other] = pcs.filter((pc) => pc !== master && pc !== backup);
  await using page = await openPage(browser, await addressOf(here!), LARGE_WINDOW);
  await tile(page, other!.name).waitFor();
  const otherIs = (state: string) => `.tile[title=${other!.name}][data-state=${state}]`;
  const times = {
    'a PC is paused there': [] as number[],
    'a job is submitted there': [] as number[],
    'it is killed': [] as number[],
  };
  const job =
    'export default { map() { Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 500); }, reducers: 0 };';
  await other!.cli('put', room.write('four.txt', '1\n2\n3\n4\n'), '--as', 'four');
  for (let round = 0; round < 8; round++) {
    using node = await other!.connect();
    times['a PC is paused there'].push(
      await timeUntilShown(page, otherIs('paused'), () => node.post('pauseHere', { minutes: 1 })),
    );
    await timeUntilShown(page, otherIs('ready'), () => node.post('pauseHere', { minutes: 0 }));
    const program = await node.call('compile', { sources: [{ name: 'wait.js', text: job }] });
    const submit = () =>
      node.call('submit', { program, inputs: [{ name: '', dataset: 'four' }], options: {} });
    times['a job is submitted there'].push(await timeUntilShown(page, '[data-state=working]', submit));
    await link(page, 'See the result').waitFor();
    times['it is killed'].push(await timeUntilShown(page, otherIs('off'), () => other!.stop()));
    await timeUntilShown(page, otherIs('ready'), () => other!.start());
    await agreement(pcs);
  }
  for (const [change, taken] of Object.entries(times))
    console.log(`On screen at another PC after ${change}: ${spread(taken)}`);
}

/** The page's own thread, for each frame: events, React, layout, paint and the canvases' pixels. */
async function frameCosts(page: Page, during: () => Promise<unknown>): Promise<string> {
  await browser.startTracing(page, {
    categories: ['toplevel', 'devtools.timeline', 'disabled-by-default-devtools.timeline'],
  });
  await during();
  const { traceEvents } = JSON.parse((await browser.stopTracing()).toString());
  const { pid, tid } = traceEvents.find(({ name }: any) => name === 'FireAnimationFrame');
  const own = traceEvents
    .filter((event: any) => event.pid === pid && event.tid === tid)
    .sort((a: any, b: any) => a.ts - b.ts);
  const costs: number[] = [];
  let [costMs, painted, taskEnd] = [0, false, 0];
  for (const { name, ts, dur = 0, tdur = 0 } of own) {
    if (name === 'PrePaint') painted = true;
    if (name !== 'RunTask' || ts < taskEnd) continue;
    if (painted) [costMs, painted] = [(costs.push(costMs), 0), false];
    costMs += tdur / 1000;
    taskEnd = ts + dur;
  }
  return spread(costs);
}

async function frames() {
  using server = await replay(new GeneratedRoom(200), 50_000);
  await using page = await openPage(browser, server.url, LARGE_WINDOW);
  await page.locator('.phases').waitFor();
  const play = async (ticks: number) => {
    for (let tick = 1; tick <= ticks; tick++, await delay(100))
      server.send(tick, tick % 5 ? ['activity'] : ['activity', 'vitals']);
  };
  await play(10);
  console.log(`A frame of the map, 200 busy PCs: ${await frameCosts(page, () => play(50))}`);

  await page.evaluate(() => (location.hash = '/jobs/done'));
  await page.getByRole('radio', { name: 'How it ran' }).check();
  await page.locator('.uplot').first().waitFor();
  const scroll = () =>
    page.$eval('.timeline', async (timeline) => {
      for (let frame = 0; frame < 200; frame++) {
        timeline.scrollTop += 17;
        await new Promise(requestAnimationFrame);
      }
    });
  console.log(
    `A frame of the timeline, ${await page.locator('.timeline').getAttribute('aria-label')}: ${await frameCosts(page, scroll)}`,
  );
}

async function result() {
  await using room = new Room();
  const [pc] = await room.cluster(1);
  const job = `export default {
    map(line, emit) { for (let n = 0; n < 1e5; n++) emit('key' + (Number(line) * 1e5 + n), n); },
    combine: (a, b) => a + b,
  };`;
  const input = room.write('hundred.txt', Array.from({ length: 100 }, (_, index) => index).join('\n'));
  const id = (await pc.cli('run', room.write('many.js', job), input, '--reducers', '16', '--detach')).trim();
  await using page = await openPage(browser, await addressOf(pc), LARGE_WINDOW);
  await link(page, 'See the result').waitFor({ timeout: 600_000 });
  const firstRow = '[aria-rowindex="2"][aria-busy=false]';
  const openMs = await timeUntilShown(page, firstRow, () =>
    page.evaluate((path) => (location.hash = path), `/jobs/${id}`),
  );
  console.log(
    `A result opens in ${openMs} ms: ${await page.locator('.dataset-view footer small').innerText()}`,
  );
  const jumpMs = await timeUntilShown(page, '[aria-rowindex="54322"][aria-busy=false]', () =>
    page.getByLabel('Go to row').fill('7654321'),
  );
  console.log(`Row 7,654,321 shows in ${jumpMs} ms`);
  console.log(
    `The chart, which reads every row, follows ${await timeUntilShown(page, '.chart li', () => {})} ms later`,
  );
}

async function firstResult() {
  await using room = new Room();
  const start = performance.now();
  await using page = await openPage(browser, await addressOf(await room.pc('new').start(['--first-run'])));
  await button(page, 'Create a cluster').click();
  await button(page, 'Count words in a sample').click();
  await page.locator('[role=cell]').first().waitFor();
  console.log(`From first launch to a result, in two clicks: ${Math.round(performance.now() - start)} ms`);
  await link(page, 'New job').click();
  await button(page, 'Use the sample').click();
  for (const kind of ['Built-in', 'TypeScript', 'Python']) {
    await page.getByRole('radio', { name: kind }).check();
    // A person takes longer than this to write a line.
    await delay(5000);
    console.log(
      `A trial, ${kind}: ${await timeUntilShown(page, '.trial td', () => button(page, 'Try on a sample').click())} ms`,
    );
  }
}

async function browserMegabytes(): Promise<() => number> {
  const { processInfo } = await (await browser.newBrowserCDPSession()).send('SystemInfo.getProcessInfo');
  const pids = processInfo.map(({ id }) => id).join();
  return () =>
    execFileSync('ps', ['-o', 'rss=', '-p', pids], { encoding: 'utf8' })
      .split('\n')
      .reduce((sum, kilobytes) => sum + Number(kilobytes) / 1000, 0);
}

/** Writes files of random lines into `big`, and returns the folder, or its only file. */
function writeLines(room: Room, files: number, fileBytes: number): string {
  const pieceBytes = Math.min(fileBytes, 1e7);
  const paths = Array.from({ length: files }, (_, index) => room.write(`big/big.${index}.txt`, ''));
  for (const path of paths)
    for (let bytes = 0; bytes < fileBytes; bytes += pieceBytes)
      appendFileSync(
        path,
        randomBytes(pieceBytes * 0.495)
          .toString('hex')
          .replace(/.{99}/g, '$&\n'),
      );
  execFileSync('sync', ['--file-system', room.folder]);
  return files === 1 ? paths[0]! : room.path('big');
}

async function timeDrop(pc: Pc, path: string): Promise<string> {
  await using page = await openPage(browser, await addressOf(pc));
  const previewMs = await timeUntilShown(page, '.preview td', () => drop(page, path));
  const megabytes = await browserMegabytes();
  const sizes = [megabytes()];
  using _sampling = setInterval(() => sizes.push(megabytes()), 500);
  const start = performance.now();
  await button(page, 'Store without a job').click();
  await page.getByText('big is stored').waitFor();
  const storeMs = Math.round(performance.now() - start);
  const grown = Math.round(Math.max(...sizes) - sizes[0]!);
  return `${storeMs} ms, after ${previewMs} ms for the preview; the browser grew by ${grown} MB`;
}

async function timePut(pc: Pc, path: string): Promise<string> {
  const start = performance.now();
  await pc.cli('put', path, '--as', 'big');
  return `${Math.round(performance.now() - start)} ms`;
}

async function dropped(files: number, fileBytes: number) {
  await using room = new Room();
  const path = writeLines(room, files, fileBytes);
  // Each has a cluster of its own, so that neither finds the chunks already stored.
  for (const how of ['put', 'drop', 'drop', 'put', 'put', 'drop']) {
    await using alone = new Room();
    const [pc] = await alone.cluster(1);
    const taken = await (how === 'put' ? timePut : timeDrop)(pc, path);
    console.log(`${how} of ${files} × ${prettyBytes(fileBytes)}: ${taken}`);
  }
}

for (const [name, measure] of Object.entries({
  first: firstResult,
  latency,
  frames,
  result,
  drop: () => dropped(1, DROP_BYTES),
  folder: () => dropped(5, DROP_BYTES / 5),
  'small-files': () => dropped(10_000, 10_000),
})) {
  if (process.argv.length === 2 || process.argv.includes(name)) await measure();
}
