import type { z } from 'zod';
import type { Stop } from '../../../runtime.ts';
import { nameKey } from '../../../storage/catalog/setting-keys.ts';
import type { Catalog } from '../../../storage/types.ts';
import { parseHours } from '../../../worker/idle-policy/hours.ts';
import type { IdlePolicy } from '../../../worker/idle-policy/index.ts';
import { callGroup, type CallGroup } from '../../server/call-group.ts';
import { givenName, requireUnusedName } from './pc-names.ts';
import type { ClusterServices } from '../../server/services.ts';
import {
  settingsCallSchemas,
  type SettingsAnswers,
  type SettingsSummary,
} from '../../contract/settings-calls.ts';
import { liveSchema, roomSchema, type LiveKey, type SettingsStore } from '../../contract/settings-schema.ts';

/** One catalog setting for each key, so that two admins' changes to different keys both stand. */
const ROOM_PREFIX = 'policy/';

/** Leaves out what this version does not understand. */
function roomPolicy(catalog: Catalog): z.output<typeof roomSchema> {
  const policy = {};
  for (const key of roomSchema.keyof().options) {
    const value = catalog.setting(ROOM_PREFIX + key) ?? null;
    if (value !== null) Object.assign(policy, roomSchema.safeParse({ [key]: value }).data);
  }
  return policy;
}

export function followRoomPolicy(catalog: Catalog, settings: SettingsStore): Stop {
  settings.setRoom(roomPolicy(catalog));
  return catalog.onEntry(({ kind }) => kind === 'setting' && settings.setRoom(roomPolicy(catalog)));
}

function liveOnly<All extends Record<LiveKey, unknown>>(all: All): Pick<All, LiveKey> {
  return Object.fromEntries(liveSchema.keyof().options.map((key) => [key, all[key]])) as Pick<All, LiveKey>;
}

export function settingsCalls(
  { catalog, cluster }: ClusterServices,
  settings: SettingsStore,
  idlePolicy: IdlePolicy,
): CallGroup {
  const { self } = cluster.view();
  function summary(): SettingsSummary {
    const [own, inherited, given] = [settings.current(), settings.inherited(), givenName(catalog, self)];
    return {
      values: { ...liveOnly(own), name: given ?? own.name },
      origins: { ...liveOnly(settings.origins()), ...(given !== null && { name: 'room' }) },
      room: roomPolicy(catalog),
      roomValues: liveOnly(inherited),
      spans: { pc: parseHours(own.hours)!, room: parseHours(inherited.hours)! },
      roomKeys: roomSchema.keyof().options,
      state: idlePolicy.state(),
    };
  }
  return callGroup<typeof settingsCallSchemas, SettingsAnswers>(settingsCallSchemas, {
    settings: summary,
    async changeSettings({ values, reset }) {
      if (values.name !== undefined) requireUnusedName(cluster.view(), self, values.name);
      await settings.change(values, reset);
      // The latest rename wins, so a name set here clears the one that an admin gave from another PC.
      const renamed = values.name !== undefined || reset.includes('name');
      if (renamed && givenName(catalog, self) !== null) await catalog.set(nameKey(self), null);
      return summary();
    },
    async changeRoomPolicy({ values, reset }) {
      const changes = { ...Object.fromEntries(reset.map((key) => [key, null])), ...values };
      for (const [key, value] of Object.entries(changes)) await catalog.set(ROOM_PREFIX + key, value);
      return summary();
    },
    pauseHere({ minutes }) {
      idlePolicy.pauseFor(minutes * 60_000);
      return idlePolicy.state();
    },
    reportDesk(report) {
      idlePolicy.report(report);
      return { ...idlePolicy.state(), working: idlePolicy.working() };
    },
  });
}
