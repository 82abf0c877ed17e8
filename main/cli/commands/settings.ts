import bytes from 'bytes';
import type { Command } from 'commander';
import type { SettingsSummary } from '../../../core/api/contract/settings-calls.ts';
import type { LiveKey } from '../../../core/api/contract/settings-schema.ts';
import { resumptionText } from '../../../core/cluster/resumption.ts';
import type { Reason } from '../../../core/cluster/types.ts';
import { UserError } from '../../../core/errors.ts';
import { assignments } from '../options/repeats.ts';
import { connectToNode, printJson, printTable, say } from '../shared.ts';

const SIZES = new Set(['memoryCap', 'diskCap', 'freeFloor']);

const REASONS: Record<Reason, string> = {
  'paused-by-admin': 'is paused by an admin',
  paused: 'is paused',
  draining: 'is drained or draining',
  sleeping: 'is going to sleep',
  'on-battery': 'is on battery',
  'outside-hours': 'is outside its working hours',
  'low-memory': 'is low on memory',
  person: 'is in use',
  busy: 'is busy with other programs',
};

function changeFrom(words: string[]): { values: object; reset: string[] } {
  const bare = words.find((word) => word.indexOf('=') < 1);
  if (bare !== undefined)
    throw new UserError('bad-setting', `Write ${bare}=VALUE to set it, or ${bare}= to reset it.`);
  const pairs = Object.entries(assignments('The setting', words));
  return {
    values: Object.fromEntries(pairs.filter(([, value]) => value !== '')),
    reset: pairs.filter(([, value]) => value === '').map(([key]) => key),
  };
}

/** Says where a setting belongs, which the node's own refusal of an unknown field cannot. */
async function requireChangeable(keys: string[], room: boolean | undefined): Promise<void> {
  const { liveSchema, roomSchema, settingsSchema } =
    await import('../../../core/api/contract/settings-schema.ts');
  const changeable = Object.keys((room ? roomSchema : liveSchema).shape);
  const key = keys.find((each) => !changeable.includes(each));
  if (key === undefined) return;
  if (Object.hasOwn(liveSchema.shape, key))
    throw new UserError('bad-setting', `${key} belongs to one PC. Set it there, without --room.`);
  const message = Object.hasOwn(settingsSchema.shape, key)
    ? `${key} is read only when the node starts. Put it in a settings file, and restart the node.`
    : `${key} is not a setting. The settings are ${changeable.join(', ')}.`;
  throw new UserError('bad-setting', message);
}

function written(key: string, value: string | number | boolean | null): string {
  return (typeof value === 'number' && SIZES.has(key) && bytes.format(value)) || String(value ?? '-');
}

async function settings(
  words: string[],
  { room, json }: { room?: boolean; json?: boolean },
  command: Command,
): Promise<void> {
  const change = changeFrom(words);
  await requireChangeable([...Object.keys(change.values), ...change.reset], room);
  using node = await connectToNode(command);
  const summary = await (words.length === 0
    ? node.post<SettingsSummary>('settings', {})
    : node.post<SettingsSummary>(room ? 'changeRoomPolicy' : 'changeSettings', change));
  if (json) return printJson(summary);
  const { values, origins, state } = summary;
  const rows = Object.entries(room ? summary.room : values).map(([key, value]) => [
    key,
    written(key, value),
    room ? 'room' : origins[key as LiveKey],
  ]);
  await printTable([['SETTING', 'VALUE', 'SET BY'], ...rows]);
  if (room) return;
  say(`This PC ${state.reason ? REASONS[state.reason] : 'is free'}.`);
  if (state.resumes) say(`It resumes work ${resumptionText(state.resumes)}.`);
}

export function addSettingsCommand(program: Command): void {
  program
    .command('settings [key=value...]')
    .description("show or change this PC's settings; KEY= with no value resets one")
    .option('--room', 'the policy for every PC that has not set its own')
    .option('--json', 'print JSON')
    .action(settings);
}
