import { common } from './en/common.ts';
import { data } from './en/data.ts';
import { job } from './en/job.ts';
import { people } from './en/people.ts';
import { reading } from './en/reading.ts';
import { room } from './en/room.ts';
import { runs } from './en/runs.ts';
import { settings } from './en/settings.ts';
import { tables } from './en/tables.ts';
import { workbench } from './en/workbench.ts';

export const en = {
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
