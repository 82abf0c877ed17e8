import bytes from 'bytes';
import * as z from 'zod';
import type { Stop } from '../../runtime.ts';
import { parseHours } from '../../worker/idle-policy/hours.ts';

// Each setting also takes text, which is all that an environment variable or a flag can give.
const whole = (min: number, max: number): z.ZodType<number, number | string> => {
  const error = `must be a whole number from ${min} to ${max}`;
  const digits = z.string().regex(/^\d+$/, { error }).transform(Number);
  return z.union([z.number(), digits], { error }).pipe(z.int({ error }).min(min, error).max(max, error));
};
const flag = z.union([z.boolean(), z.stringbool()], { error: 'must be true or false' });
const SIZE_ERROR = 'must be a size such as 500MB or 50GB';
const sizeText = z
  .string()
  .regex(/^(\d+|\d+(\.\d+)? *[kmgt]b)$/i, SIZE_ERROR)
  .transform((text) => bytes.parse(text) ?? 0);
const size = z.union([z.int().min(0, SIZE_ERROR), sizeText], { error: SIZE_ERROR });
const text = z.string().trim().min(1, 'must not be empty').max(255);
/** Enough for every other half hour of the week. */
const HOURS_LENGTH_MAX = 4000;
const commaList = z.string().transform((list) => list.split(/[\s,]+/).filter(Boolean));
const FOLDERS_ERROR = 'must be a list of full paths, such as /srv/matlab,/srv/anaconda';
const folderText = z.string().transform((list) => list.split(/\s*[,\n]\s*/).filter(Boolean));
const folder = z
  .string()
  .trim()
  .max(1024)
  .regex(/^(\/|[a-z]:[\\/]|\\\\)[^\\/]/i, FOLDERS_ERROR);
const folders = z
  .union([z.array(z.string()), folderText], { error: FOLDERS_ERROR })
  .pipe(z.array(folder).max(64));

/** What the admin may also set for the whole room. Sizes are in bytes once read. */
const roomShape = {
  /** `idle` gives way to whoever uses the PC; `always` only runs at low priority; `hours` is `idle` within `hours`. */
  policy: z.enum(['idle', 'always', 'hours'], { error: 'must be idle, always or hours' }),
  hours: z
    .string()
    .trim()
    .max(HOURS_LENGTH_MAX)
    .refine(parseHours, 'must look like 18:00-08:00 or mon-fri 18:00-08:00, sat-sun'),
  /** How long keyboard and mouse must rest before the PC counts as free. */
  idleMinutes: whole(0, 1440),
  pauseOnBattery: flag,
  coresPercent: whole(1, 100),
  /** For all tasks together. Null is three quarters of the PC's memory. */
  memoryCap: size.nullable(),
  diskCap: size.nullable(),
  freeFloor: size,
  repairAfterMinutes: whole(0, 525_600),
};

/** What takes effect while the node runs. */
const liveShape = {
  ...roomShape,
  name: text,
  /** Null is one for each core, within the caps on cores and memory. */
  slots: whole(0, 4096).nullable(),
  paused: flag,
  /** False for a PC that nobody sits at: no other program, key press or lack of memory holds tasks back. */
  giveWay: flag,
  /** Runs programs even where the sandbox does not work. */
  allowPrograms: flag,
  /** What programs may read besides the system's own folders. */
  programFolders: folders,
  alwaysOn: flag,
  /** Stretches every task by this factor, for demonstrations and benchmarks. */
  slowdown: whole(1, 100),
};

export const settingsSchema = z.strictObject({
  ...liveShape,
  join: text.nullable(),
  peers: z.union([z.array(text), commaList], { error: 'must be a list of HOST:PORT' }),
  listen: text.nullable(),
  port: whole(0, 65_535).nullable(),
  /** Where chunks and scratch files go. Null is the data folder. */
  storageFolder: z.string().min(1).nullable(),
  /** Lets every user of this PC attach to the node, as a service must. */
  shared: flag,
  logLevel: z.enum(['debug', 'info', 'warn', 'error'], { error: 'must be debug, info, warn or error' }),
});
export const liveSchema = z.strictObject(liveShape).partial();
export const roomSchema = z.strictObject(roomShape).partial();

export type Settings = z.output<typeof settingsSchema>;
export type SettingsInput = Partial<z.input<typeof settingsSchema>>;
export type LiveKey = keyof typeof liveShape;
export type RoomKey = keyof typeof roomShape;

/** Where a value came from. Each outranks those before it. */
export const ORIGINS = ['default', 'machine', 'room', 'pc', 'environment', 'flag'] as const;
export type Origin = (typeof ORIGINS)[number];

export interface SettingsStore {
  current(): Settings;
  /** Without this PC's own file, variables and flags. */
  inherited(): Settings;
  origins(): Record<keyof Settings, Origin>;
  /** Saves this PC's own values, and forgets those in `reset`. Refuses what a flag or a variable has fixed. */
  change(values: z.input<typeof liveSchema>, reset?: LiveKey[]): Promise<void>;
  setRoom(values: z.output<typeof roomSchema>): void;
  onChange(listener: (settings: Settings) => void): Stop;
}
