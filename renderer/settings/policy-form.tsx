import { useState, type ReactNode } from 'react';
import type { SettingsSummary } from '../../core/api/settings-calls.ts';
import type { LiveKey } from '../../core/api/settings-schema.ts';
import { t } from '../i18n/index.ts';
import { Button, Checkbox, Form, NumberField, SelectField, TextField } from '../parts/controls.tsx';
import { tell } from '../parts/toasts.ts';

type Values = SettingsSummary['values'];
type Shown = Exclude<LiveKey, 'slowdown' | 'giveWay' | 'paused'>;
type Keys<Kind> = { [Key in LiveKey]: Values[Key] extends Kind ? Key : never }[Shown];

/** Settings count sizes in powers of 1024, as `50GB` in a settings file does. */
const GIGABYTE = 2 ** 30;

interface Props {
  /** A room has only the settings that all its PCs can share. */
  scope: 'pc' | 'room';
  values: Values;
  /** Settings that a flag or an environment variable has fixed. */
  fixed(this: void, key: LiveKey): boolean;
  save(this: void, change: Partial<Values>): Promise<unknown>;
  reset: (() => Promise<unknown>) | undefined;
}

export function PolicyForm({ scope, values: saved, fixed, save, reset }: Props): ReactNode {
  const [change, setChange] = useState<Partial<Values>>({});
  const values = { ...saved, ...change };
  const set = (more: Partial<Values>): void => setChange({ ...change, ...more });
  const about = (key: Shown, hint?: string): { label: string; hint?: string; disabled: boolean } => ({
    label: t(`setting.${key}`),
    hint: fixed(key) ? t('settings.fixed') : hint,
    disabled: fixed(key),
  });
  const flag = (key: Keys<boolean>, hint?: string): ReactNode => (
    <Checkbox {...about(key, hint)} value={values[key]} onChange={(on) => set({ [key]: on })} />
  );
  const number = (
    key: Keys<number | null>,
    { unit = 1, max, optional }: { unit?: number; max?: number; optional?: true } = {},
  ): ReactNode => (
    <NumberField
      {...about(key)}
      min={0}
      max={max}
      step={unit > 1 ? 'any' : 1}
      required={!optional}
      placeholder={optional ? t(key === 'diskCap' ? 'settings.noLimit' : 'common.automatic') : ''}
      value={values[key] === null ? undefined : Math.round((values[key] / unit) * 100) / 100}
      onChange={(value) => set({ [key]: value === undefined ? null : Math.round(value * unit) })}
    />
  );
  const submit = async (): Promise<void> => {
    await save(change);
    setChange({});
    tell(t('settings.saved'));
  };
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
            {values.policy === 'hours' && (
              <TextField
                {...about('hours', 'mon-fri 18:00-08:00, sat-sun')}
                required
                value={values.hours}
                onChange={(hours) => set({ hours })}
              />
            )}
            {values.policy !== 'always' && number('idleMinutes')}
            {number('coresPercent', { max: 100 })}
            {number('memoryCap', { unit: GIGABYTE, optional: true })}
            {number('diskCap', { unit: GIGABYTE, optional: true })}
            {number('freeFloor', { unit: GIGABYTE })}
            {number('repairAfterMinutes')}
          </div>
          {flag('pauseOnBattery')}
          {scope === 'pc' && flag('alwaysOn', t('setting.alwaysOnHint'))}
          {scope === 'pc' && flag('allowPrograms', t('setting.allowProgramsHint'))}
          <div className="row end">
            {reset && (
              <Button look="quiet" act={() => reset().then(() => setChange({}))}>
                {t(scope === 'pc' ? 'settings.followRoom' : 'settings.defaults')}
              </Button>
            )}
            <Button type="submit" look="primary" busy={busy} disabled={Object.keys(change).length === 0}>
              {t('common.save')}
            </Button>
          </div>
        </>
      )}
    </Form>
  );
}
