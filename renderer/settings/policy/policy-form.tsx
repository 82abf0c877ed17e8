import type { ReactNode } from 'react';
import { create } from 'zustand';
import type { SettingsSummary } from '../../../core/api/contract/settings-calls.ts';
import type { LiveKey, RoomKey } from '../../../core/api/contract/settings-schema.ts';
import { call } from '../../api/client.ts';
import { pcName, useAdmission, useLive } from '../../api/live.ts';
import { t } from '../../i18n/index.ts';
import { Button, Checkbox, Form, NumberField, SelectField, TextField } from '../../parts/controls.tsx';
import { showToast } from '../../parts/toasts.ts';
import { fromGigabytes, toGigabytes } from '../../i18n/gigabytes.ts';
import { ResetButton } from './reset-button.tsx';
import { WeekGrid } from './week-grid.tsx';
import { weekOf, weekText, type Week } from './week.ts';

type Values = SettingsSummary['values'];
type Shown = Exclude<LiveKey, 'slowdown' | 'giveWay' | 'paused'>;
type Keys<Kind> = { [Key in LiveKey]: Values[Key] extends Kind ? Key : never }[Shown];
type Edits = Partial<Values & { week: Week; folderText: string }>;

/** Unsaved edits outlast a switch of scope, page or language. */
export const useEdits = create<Record<'pc' | 'room', Edits>>(() => ({ pc: {}, room: {} }));

interface Props {
  /** A room has only the settings that all its PCs can share. */
  scope: 'pc' | 'room';
  summary: SettingsSummary;
  onSaved(this: void, summary: SettingsSummary): Promise<unknown>;
}

export function PolicyForm({ scope, summary, onSaved }: Props): ReactNode {
  const edits = useEdits((all) => all[scope]);
  const self = useLive(({ cluster }) => cluster.self);
  const mapName = useLive(() => pcName(self));
  const isMember = useAdmission() === 'member';
  const values = { ...(scope === 'pc' ? summary.values : summary.roomValues), name: mapName, ...edits };
  const week = edits.week ?? weekOf(summary.spans[scope]);
  const lacksHours = values.policy === 'hours' && !week.includes(true);
  const edited = Object.keys(edits).length > 0;
  const set = (more: Edits): void => useEdits.setState((all) => ({ [scope]: { ...all[scope], ...more } }));
  const discard = (): void => useEdits.setState({ [scope]: {} });
  // A member is renamed through the cluster, as on the map, which works even if --name was given.
  const fixed = (key: LiveKey): boolean =>
    scope === 'pc' && !(key === 'name' && isMember) && ['flag', 'environment'].includes(summary.origins[key]);
  const about = (
    key: Shown,
    hint?: string,
  ): { label: string; hint?: string; disabled: boolean; fixes: string } => ({
    label: t(`setting.${key}`),
    hint: fixed(key) ? t('settings.fixed') : hint,
    disabled: fixed(key),
    fixes: key,
  });
  const flag = (key: Keys<boolean>, hint?: string): ReactNode => (
    <Checkbox {...about(key, hint)} value={values[key]} onChange={(on) => set({ [key]: on })} />
  );
  const number = (
    key: Keys<number | null>,
    { size, min = 0, max, optional }: { size?: true; min?: number; max?: number; optional?: true } = {},
  ): ReactNode => (
    <NumberField
      {...about(key)}
      min={min}
      max={max}
      step={size ? 'any' : 1}
      required={!optional}
      placeholder={optional ? t(key === 'diskCap' ? 'settings.noLimit' : 'common.automatic') : ''}
      value={values[key] === null ? undefined : size ? toGigabytes(values[key]) : values[key]}
      onChange={(value) => set({ [key]: value === undefined ? null : size ? fromGigabytes(value) : value })}
    />
  );
  const save = scope === 'pc' ? 'changeSettings' : 'changeRoomPolicy';
  const submit = async (): Promise<void> => {
    const { week: drawn, folderText, ...change } = edits;
    if (drawn?.includes(true)) change.hours = weekText(drawn);
    if (isMember && change.name !== undefined) {
      await call('renamePc', { pc: self, name: change.name });
      delete change.name;
    }
    await onSaved(
      await call(save, {
        values: { ...change, ...(folderText !== undefined && { programFolders: folderText }) },
      }),
    );
    // What was typed while this was being saved stays.
    if (useEdits.getState()[scope] === edits) discard();
    showToast(t('settings.saved'));
  };
  const reset = async (keys: RoomKey[]): Promise<unknown> => onSaved(await call(save, { reset: keys }));
  return (
    <Form className="stack" submit={submit}>
      {(busy) => (
        <>
          <div className="fields">
            {scope === 'pc' && (
              <TextField {...about('name')} required value={values.name} onChange={(name) => set({ name })} />
            )}
            {scope === 'pc' && number('slots', { optional: true })}
            <SelectField
              {...about('policy', t(`policy.${values.policy}Hint`))}
              value={values.policy}
              choices={(['idle', 'always', 'hours'] as const).map((policy) => [
                policy,
                t(`policy.${policy}`),
              ])}
              onChange={(policy) => set({ policy })}
            />
            {values.policy !== 'always' && number('idleMinutes', { max: 1440 })}
            {values.policy === 'hours' && (
              <WeekGrid value={week} disabled={fixed('hours')} onChange={(drawn) => set({ week: drawn })} />
            )}
            {number('coresPercent', { min: 1, max: 100 })}
            {number('memoryCap', { size: true, optional: true })}
            {number('diskCap', { size: true, optional: true })}
            {number('freeFloor', { size: true })}
            {number('repairAfterMinutes')}
          </div>
          {flag('pauseOnBattery')}
          {scope === 'pc' && flag('alwaysOn', t('setting.alwaysOnHint'))}
          {scope === 'pc' && flag('allowPrograms', t('setting.allowProgramsHint'))}
          {scope === 'pc' && (
            <TextField
              {...about('programFolders', t('setting.programFoldersHint'))}
              value={edits.folderText ?? summary.values.programFolders.join(', ')}
              onChange={(folderText) => set({ folderText })}
            />
          )}
          <div className="row end wraps">
            <ResetButton scope={scope} summary={summary} reset={reset} />
            {edited && (
              <Button look="quiet" act={discard}>
                {t('settings.discard')}
              </Button>
            )}
            <Button type="submit" look="primary" busy={busy} disabled={!edited || lacksHours}>
              {t('common.save')}
            </Button>
          </div>
        </>
      )}
    </Form>
  );
}
