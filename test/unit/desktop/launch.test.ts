import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { openDesktopApp } from '../../../main/desktop/launch.ts';

let folder: string;
beforeEach(async () => {
  folder = await mkdtemp(join(tmpdir(), 'labreduce-electron-'));
  vi.stubEnv('DISPLAY', ':9');
});
afterEach(async () => {
  vi.unstubAllEnvs();
  await rm(folder, { recursive: true });
});

/** A package whose installer makes a shell script where the runtime would be. */
const installerOf = (script: string) =>
  writeFile(
    join(folder, 'install.js'),
    `const fs = require('fs');
    process.chdir(__dirname);
    fs.mkdirSync('dist');
    fs.writeFileSync('path.txt', 'electron');
    fs.writeFileSync('dist/electron', ${JSON.stringify(`#!/bin/sh\n${script}`)}, { mode: 0o755 });`,
  );
const open = () => openDesktopApp('/my home', () => {}, folder);

test.runIf(process.platform === 'linux')('with no display, nothing is fetched', async () => {
  vi.stubEnv('DISPLAY', '');
  vi.stubEnv('WAYLAND_DISPLAY', '');
  await installerOf('');
  expect(await open()).toBe('There is no display');
  await expect(readFile(join(folder, 'path.txt'))).rejects.toThrow('ENOENT');
});

test('a download that fails is the reason given', async () => {
  await writeFile(join(folder, 'install.js'), 'process.exit(1)');
  expect(await open()).toBe("Electron's runtime is missing");
});

test.skipIf(process.platform === 'win32')('the runtime is fetched and started as Electron', async () => {
  vi.stubEnv('ELECTRON_RUN_AS_NODE', '1');
  await installerOf('[ -z "$ELECTRON_RUN_AS_NODE" ] && [ "$2" = "--home=/my home" ]');
  expect(await open()).toBeUndefined();
});

test.skipIf(process.platform === 'win32')('a runtime that crashes is the reason given', async () => {
  await installerOf('exit 133');
  expect(await open()).toBe('Electron could not run here');
});
