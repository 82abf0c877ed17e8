// Every screen of the app, and how to get there in a generated room.
import type { Page } from 'playwright-core';
import { addQuery } from './generated-query.ts';
import type { GeneratedRoom } from './generated-room.ts';
import { addRuns, VIDEOS } from './generated-runs.ts';
import { SESSION, type replay } from './replay.ts';

type Server = Awaited<ReturnType<typeof replay>>;

/** Visits each screen in turn. The selectors hold for both languages. */
export async function* screens(page: Page, room: GeneratedRoom, server: Server): AsyncGenerator<string> {
  const go = async (path: string, shown: string) => {
    await page.evaluate((hash) => (location.hash = hash), path);
    await page.locator(shown).first().waitFor();
  };
  const click = async (control: string, shown: string) => {
    await page.locator(control).first().click();
    await page.locator(shown).first().waitFor();
  };
  const pick = async (names: string[], mimeType: string, buffer: Buffer) => {
    const chooser = page.waitForEvent('filechooser');
    await page.locator('.drop-zone .button').first().click();
    await (await chooser).setFiles(names.map((name) => ({ name, mimeType, buffer })));
  };
  await page.locator('.phases').waitFor();
  server.send(21);
  yield 'map';
  await page.locator('.map-side select').selectOption('library');
  await page.locator('.tile.lit').first().waitFor();
  yield 'copies';
  await page.locator('.map-side select').selectOption('');
  await click('.tile', '.facts');
  yield 'pc';
  await click('.tile', '.map-side select');

  await go('/new', '.drop-zone');
  yield 'new';
  await pick(['orders.csv'], 'text/csv', Buffer.from('id\n1\n'));
  await page.locator('.preview td').first().waitFor();
  await page.locator('.chips select').first().selectOption('city');
  yield 'preview';
  await click('.add-step button >> nth=1', '.later-step');
  await click('.add-step button >> nth=3', '.later-step + .later-step');
  await page.locator('.add-step').scrollIntoViewIfNeeded();
  yield 'steps';
  await click('.segments input >> nth=1', '.cm-content');
  await page.locator('.cm-content').fill('select city, sum(total)\nfrom orders\ngroup by all');
  await page.locator('.sql-check .good').scrollIntoViewIfNeeded();
  yield 'sql';
  await click('.segments input >> nth=4', '.file-list');
  await page.locator('.job-form').scrollIntoViewIfNeeded();
  yield 'streaming';
  await click('.segments input >> nth=2', '.cm-content');
  await page.locator('.cm-content').scrollIntoViewIfNeeded();
  yield 'editor';
  await click('.run-bar .button', '.trial td');
  await click('summary', '.fields.four');
  yield 'trial';

  await go('/jobs', '.list');
  yield 'jobs';
  await go('/jobs/running', '.uplot');
  yield 'running';
  await page.locator('.facts').first().scrollIntoViewIfNeeded();
  yield 'figures';
  await click('.segments input >> nth=1', '.log-lines');
  yield 'logs';
  await go('/jobs/failed', '.failure');
  await page.locator('.uplot').first().waitFor();
  yield 'failed';
  await go('/jobs/done', '.chart li');
  yield 'result';
  await go('/data', '.badge:not(.busy)');
  yield 'data';
  await click('.actions button:has([class*=lucide-trash])', 'dialog[open]');
  yield 'delete';
  await go('/data/sales', '[role=cell]');
  yield 'dataset';
  await click('[role=columnheader] button >> nth=3', '[aria-sort]');
  await click('.button:has(.lucide-chart-column)', '.chart li');
  await click('.chart .segments input >> nth=1', '.line-kind .uplot');
  yield 'line';
  await click('.chart .segments input >> nth=2', '.scatter-kind .uplot');
  yield 'scatter';
  await go('/settings', '.settings .check');
  yield 'settings';

  Object.assign(server.answers, addRuns(room));
  server.send(21);
  await go('/new', '.drop-zone');
  await pick(
    VIDEOS.map((path) => path.split('/').at(-1)!),
    'video/quicktime',
    Buffer.alloc(41_000),
  );
  await page.locator('.command-line').fill('ffmpeg -i {} -vf scale=640:-2 {.}.mp4');
  yield 'command';
  await click('.run-bar .button', '.trial .run-detail');
  yield 'command-trial';
  await click('.segments input >> nth=3', '.values .param-row');
  await page.locator('.values input').first().fill('rate');
  await page.locator('.values input').last().fill('0..1:0.01');
  yield 'command-grid';
  await go('/jobs/running', '.run-detail');
  await page.locator('.run-list').waitFor();
  yield 'runs-10000';
  await go('/jobs/videos', '.runs-outcome');
  await page.locator('.run-list').waitFor();
  await page.locator('.run-detail').waitFor();
  yield 'runs-12';
  await click('.runs-outcome button >> nth=1', '.workbench .run-detail');
  yield 'runs-fix';
  await go('/jobs', '.list');
  yield 'runs-listed';

  Object.assign(server.answers, addQuery(room));
  server.send(21);
  await go('/jobs/running', '.stage-graph');
  yield 'stages';
  await go('/', '.phases');
  yield 'stages-map';

  room.jobs.length = room.datasets.length = 0;
  server.send(0);
  await go('/data', '.empty');
  yield 'empty';
  await go('/', '.buttons .primary');
  yield 'idle';
  server.answers.session = () => ({ ...SESSION, needsCluster: true });
  await page.reload();
  await page.locator('.welcome input[type=radio]').first().check();
  yield 'first-run';
  server.stop();
  await page.locator('main.stale').waitFor();
  yield 'reconnecting';
}
