// LABREDUCE_APP names a packaged app's executable. Without it, this runs the checkout in Electron.
import { readFileSync } from 'node:fs';
import { _electron } from 'playwright-core';
import { expect, test } from 'vitest';
import { builtPath } from '../../core/installed.ts';
import { hasDisplay, installedRuntime } from '../../main/desktop/launch.ts';
import { findNode } from '../../main/find-node.ts';
import { Room, until } from '../support/nodes.ts';
import { expectEveryKindOfJob } from './installed.ts';

const packaged = process.env.LABREDUCE_APP;
const executablePath = packaged ?? (hasDisplay() ? installedRuntime() : undefined);
if (!executablePath)
  console.warn("The Electron smoke test is skipped: it needs Electron's runtime and a display.");

test.runIf(executablePath)('the app shows the UI, runs jobs, restarts its node and stops it', async () => {
  await using room = new Room();
  const pc = room.pc('desk');
  const nodePid = () => JSON.parse(readFileSync(`${pc.home}/api.json`, 'utf8')).pid;
  await using app = await _electron.launch({
    executablePath,
    args: packaged ? [] : [builtPath('desktop.mjs')],
    env: {
      ...process.env,
      LABREDUCE_HOME: pc.home,
      LABREDUCE_LISTEN: '127.0.0.1',
      LABREDUCE_GIVE_WAY: 'false',
    },
  });
  const page = await app.firstWindow();
  await page.getByRole('heading').first().waitFor({ timeout: 90_000 });
  expect(await page.evaluate('[typeof require, typeof process]')).toEqual(['undefined', 'undefined']);
  await expectEveryKindOfJob(room, (...args) => pc.cli(...args));

  const killed = nodePid();
  process.kill(killed, 'SIGKILL');
  await until('a new node', () => nodePid() !== killed);

  await app.evaluate(({ BrowserWindow }) => BrowserWindow.getAllWindows()[0]!.close());
  expect((await pc.status()).nodes).toHaveLength(1);
  await app.close();
  await until('the node to stop', async () => !(await findNode(pc.home)));
});
