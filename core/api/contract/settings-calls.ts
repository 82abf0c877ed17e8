import * as z from 'zod';
import type { Span } from '../../worker/idle-policy/hours.ts';
import type { IdleState } from '../../worker/idle-policy/policy.ts';
import {
  liveSchema,
  roomSchema,
  type LiveKey,
  type Origin,
  type RoomKey,
  type Settings,
} from './settings-schema.ts';

export const settingsCallSchemas = {
  settings: z.object({}),
  /** This PC's own values. A key in `reset` goes back to the room's or the installer's value. */
  changeSettings: z.object({
    values: liveSchema.default({}),
    reset: z.array(liveSchema.keyof()).default([]),
  }),
  changeRoomPolicy: z.object({
    values: roomSchema.default({}),
    reset: z.array(roomSchema.keyof()).default([]),
  }),
  /** Any user of the PC may pause it, so the pause has a time limit. Zero resumes. */
  pauseHere: z.object({ minutes: z.number().min(0).max(1440) }),
  /** What only a logged-in session can see. The desktop app sends it every second. */
  reportDesk: z.object({ idleSeconds: z.number().min(0), onBattery: z.boolean(), sleeping: z.boolean() }),
};

export interface SettingsSummary {
  /** The join code is never among them. */
  values: Pick<Settings, LiveKey>;
  origins: Record<LiveKey, Origin>;
  room: z.output<typeof roomSchema>;
  /** The values that apply to a PC with no settings of its own. */
  roomValues: Pick<Settings, LiveKey>;
  /** The `hours` of `values` and of `roomValues`, as they are read. */
  spans: Record<'pc' | 'room', Span[]>;
  /** The settings that can be set for the whole room. */
  roomKeys: RoomKey[];
  state: IdleState;
}

export interface SettingsAnswers {
  settings: SettingsSummary;
  changeSettings: SettingsSummary;
  changeRoomPolicy: SettingsSummary;
  pauseHere: IdleState;
  reportDesk: IdleState & { working: boolean };
}
