import { common } from './zh/common.ts';
import { data } from './zh/data.ts';
import { job } from './zh/job.ts';
import { people } from './zh/people.ts';
import { reading } from './zh/reading.ts';
import { room } from './zh/room.ts';
import { runs } from './zh/runs.ts';
import { settings } from './zh/settings.ts';
import { tables } from './zh/tables.ts';
import { workbench } from './zh/workbench.ts';
import type { en } from './en.ts';

/** The same keys as in English, but for the singulars, which Chinese does not have. */
type Translation<Words> = {
  [Key in keyof Words as Key extends `${string}_one` ? never : Key]: Words[Key] extends string
    ? string
    : Translation<Words[Key]>;
};

export const zh: Translation<typeof en> = {
  ...common,
  ...data,
  ...job,
  ...people,
  ...reading,
  ...room,
  ...runs,
  ...settings,
  ...tables,
  ...workbench,
};
