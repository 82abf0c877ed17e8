// A node's settings, merged from defaults, the machine, the room, this PC, the environment and flags.
// The folder also owns the settings files, and where the data folder is.
import { existsSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import pLimit from 'p-limit';
import {
  ORIGINS,
  type Origin,
  type Settings,
  type SettingsInput,
  type SettingsStore,
} from '../../core/api/contract/settings-schema.ts';
import { UserError } from '../../core/errors.ts';
import { Emitter } from '../../core/runtime.ts';
import { checkSettings, readSettingsFile, updateSettingsFile } from './file.ts';
import { machinePaths } from './home.ts';

export type { Settings, SettingsInput, SettingsStore };

const DEFAULTS: Settings = {
  policy: 'idle',
  hours: '18:00-08:00, sat-sun',
  idleMinutes: 3,
  pauseOnBattery: true,
  coresPercent: 100,
  memoryCap: null,
  diskCap: null,
  freeFloor: 2 * 2 ** 30,
  repairAfterMinutes: 10,
  name: hostname().replace(/\..*/, ''),
  slots: null,
  paused: false,
  giveWay: true,
  allowPrograms: false,
  programFolders: [],
  alwaysOn: false,
  slowdown: 1,
  join: null,
  peers: [],
  listen: null,
  port: null,
  storageFolder: null,
  shared: false,
  logLevel: 'info',
};
const KEYS = Object.keys(DEFAULTS) as (keyof Settings)[];

const dashed = (key: string): string => key.replaceAll(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
const variableFor = (key: string): string => `LABREDUCE_${dashed(key).replaceAll('-', '_').toUpperCase()}`;

export const checkFlags = (flags: SettingsInput): Partial<Settings> =>
  checkSettings(flags, (key) => `--${dashed(key)}`);

export function variablesFor(settings: SettingsInput): NodeJS.ProcessEnv {
  return Object.fromEntries(
    Object.entries(settings).map(([key, value]) => [variableFor(key), String(value)]),
  );
}

export function readVariables(environment: NodeJS.ProcessEnv): Partial<Settings> {
  const variables = KEYS.map((key) => [key, environment[variableFor(key)] || undefined]);
  return checkSettings(Object.fromEntries(variables) as object, variableFor);
}

/** Only the service reads the machine's file unasked, so that no other node joins the lab by accident. */
async function readMachineSettings(home: string, named: string | undefined): Promise<Partial<Settings>> {
  if (named && !existsSync(named))
    throw new UserError('bad-settings-file', `LABREDUCE_SETTINGS names ${named}, which does not exist.`);
  if (named) return readSettingsFile(named);
  const { serviceHome, settingsFile } = machinePaths();
  return home === serviceHome ? readSettingsFile(settingsFile) : {};
}

export async function openSettings(
  home: string,
  flags: SettingsInput = {},
  environment: NodeJS.ProcessEnv = process.env,
): Promise<SettingsStore> {
  const file = join(home, 'settings.json');
  const layers: Record<Origin, Partial<Settings>> = {
    default: DEFAULTS,
    machine: await readMachineSettings(home, environment.LABREDUCE_SETTINGS),
    room: {},
    pc: await readSettingsFile(file),
    environment: readVariables(environment),
    flag: checkFlags(flags),
  };
  const merge = (origins: readonly Origin[] = ORIGINS): Settings =>
    Object.assign({}, ...origins.map((origin) => layers[origin])) as Settings;
  const originOf = (key: string): Origin => ORIGINS.findLast((origin) => key in layers[origin]) ?? 'default';
  const changes = new Emitter<Settings>();
  let current = merge();
  const inTurn = pLimit(1);

  function replace(origin: Origin, values: Partial<Settings>): void {
    layers[origin] = values;
    const next = merge();
    if (isDeepStrictEqual(next, current)) return;
    current = next;
    changes.emit(current);
  }

  async function save(change: object): Promise<void> {
    for (const key of Object.keys(change)) {
      const origin = originOf(key);
      if (origin !== 'flag' && origin !== 'environment') continue;
      const source = origin === 'flag' ? `--${dashed(key)}` : variableFor(key);
      throw new UserError('setting-fixed', `This node was started with ${source}. Change it there.`, { key });
    }
    await updateSettingsFile(file, change, 0o600);
    replace('pc', await readSettingsFile(file));
  }

  return {
    current: () => current,
    inherited: () => merge(['default', 'machine', 'room']),
    origins: () =>
      Object.fromEntries(KEYS.map((key) => [key, originOf(key)])) as Record<keyof Settings, Origin>,
    change(values, reset = []) {
      const forgotten = Object.fromEntries(reset.map((key) => [key, undefined]));
      return inTurn(() => save({ ...forgotten, ...values }));
    },
    setRoom: (values) => replace('room', values),
    onChange: changes.on,
  };
}

/** The settings that storage needs, in its units. */
export function storageLimits(settings: Settings): {
  diskCapBytes: number;
  freeFloorBytes: number;
  repairAfterMs: number;
} {
  return {
    diskCapBytes: settings.diskCap ?? Infinity,
    freeFloorBytes: settings.freeFloor,
    repairAfterMs: settings.repairAfterMinutes * 60_000,
  };
}
