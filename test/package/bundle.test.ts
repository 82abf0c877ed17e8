import {
  chmodSync,
  existsSync,
  globSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  symlinkSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { listPackage } from '@electron/asar';
import { NtExecutable, NtExecutableResource, Resource } from 'resedit';
import { expect, test } from 'vitest';
import { EXECUTORS } from '../../core/worker/sandbox/executors.ts';
import { Room } from '../support/nodes.ts';
import { expectEveryKindOfJob, outputOf } from './installed.ts';

// A placeholder stands in for Electron's runtime, so this checks the configuration and the contents.
const FUSES = 'dL7pKGdnNz796PbbjQWNKmHXBZaB9tsX\x01\x09101100011';

function windowsPlaceholder() {
  const executable = NtExecutable.createEmpty(false, false);
  const resources = NtExecutableResource.from(executable);
  const version = Resource.VersionInfo.createEmpty();
  version.setStringValues({ lang: 1033, codepage: 1200 }, { ProductName: 'Electron' });
  version.outputToResourceEntries(resources.entries);
  resources.replaceResourceEntryFromString(10, 1, 1033, FUSES);
  resources.outputResource(executable);
  return Buffer.from(executable.generate());
}

async function pack(
  room: Room,
  system: string,
  runtimeFiles: Record<string, string | Buffer>,
  ...more: string[]
) {
  for (const [name, content] of Object.entries(runtimeFiles))
    chmodSync(room.write(join('runtime', name), content), 0o755);
  const settings = [`-c.electronDist=${room.path('runtime')}`, `-c.directories.output=${room.path('out')}`];
  const args = ['node_modules/electron-builder/cli.js', `--${system}`, '--dir', '--publish=never'];
  const env = { ...process.env, NO_UPDATE_NOTIFIER: '1' };
  await outputOf(process.execPath, [...args, ...settings, ...more], { env });
  const folder = readdirSync(room.path('out')).find((name) => name.startsWith(system))!;
  return room.path(join('out', folder));
}

/** Packing has already checked the header of every binary outside the archive. */
function expectContents(resources: string, platform: string) {
  const archived = listPackage(join(resources, 'app.asar'), { isPack: false });
  expect(archived).toEqual(expect.arrayContaining(['/dist/desktop.mjs', '/packaging/icons/tray.png']));
  expect(archived.filter((path) => /^\/(core|test|node_modules|dist\/sandbox)/.test(path))).toEqual([]);
  for (const path of [
    'bin/labreduce',
    'bin/labreduce.cmd',
    'app.asar.unpacked/dist/ui/index.html',
    'app.asar.unpacked/dist/sql-runner.mjs',
  ])
    expect(existsSync(join(resources, path)), path).toBe(true);
  const listed = (path: string) => readdirSync(join(resources, 'node_modules', path));
  expect([listed('@esbuild'), listed('@duckdb')]).toEqual([[platform], [`node-bindings-${platform}`]]);
  const [system, arch] = platform.split('-') as [NodeJS.Platform, string];
  const executors = globSync('*/*', { cwd: join(resources, 'app.asar.unpacked/dist/sandbox') });
  expect(executors).toEqual([`${arch}/${EXECUTORS[system]}`]);
}

const onLinux = test.runIf(process.platform === 'linux');

onLinux('the Linux bundle, away from node_modules, runs TypeScript and Python jobs', async () => {
  await using room = new Room();
  const app = room.path('moved to 机房');
  renameSync(await pack(room, 'linux', { electron: FUSES }), app);
  expectContents(join(app, 'resources'), `linux-${process.arch}`);
  const runtime = join(app, 'labreduce-desktop');
  // Run as Node stays on, NODE_OPTIONS goes off, and only the checked archive is loaded.
  expect(readFileSync(runtime, 'latin1').slice(-9)).toBe('100111001');
  rmSync(runtime);
  symlinkSync(process.execPath, runtime);
  const options = { cwd: room.folder, env: { PATH: '/usr/bin:/bin', LABREDUCE_HOME: room.path('home') } };
  await expectEveryKindOfJob(room, (...args) =>
    outputOf(join(app, 'resources/bin/labreduce'), args, options),
  );
});

onLinux('the Windows bundle packs', async () => {
  await using room = new Room();
  const app = await pack(room, 'win', { 'electron.exe': windowsPlaceholder() }, '--x64');
  expect(readFileSync(join(app, 'LabReduce.exe'), 'latin1')).toContain('100111001');
  expectContents(join(app, 'resources'), 'win32-x64');
});

onLinux('the macOS bundle packs, and asks for the local network', async () => {
  await using room = new Room();
  const plist = '<?xml version="1.0" encoding="UTF-8"?><plist version="1.0"><dict></dict></plist>';
  const frameworks = 'Electron.app/Contents/Frameworks';
  const app = await pack(
    room,
    'mac',
    {
      'Electron.app/Contents/Info.plist': plist,
      'Electron.app/Contents/MacOS/Electron': '',
      'Electron.app/Contents/Resources/electron.icns': '',
      [`${frameworks}/Electron Framework.framework/Electron Framework`]: FUSES,
      [`${frameworks}/Electron Helper.app/Contents/Info.plist`]: plist,
      [`${frameworks}/Electron Helper.app/Contents/MacOS/Electron Helper`]: '',
    },
    '--arm64',
    '-c.electronFuses.resetAdHocDarwinSignature=false',
  );
  const resources = join(app, 'LabReduce.app/Contents/Resources');
  expectContents(resources, 'darwin-arm64');
  expect(readFileSync(join(dirname(resources), 'Info.plist'), 'utf8')).toMatch(
    /NSBonjourServices[^]*NSLocalNetworkUsageDescription/,
  );
});
