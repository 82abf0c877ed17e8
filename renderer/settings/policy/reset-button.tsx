import type { ReactNode } from 'react';
import type { SettingsSummary } from '../../../core/api/contract/settings-calls.ts';
import type { RoomKey } from '../../../core/api/contract/settings-schema.ts';
import { t } from '../../i18n/index.ts';
import { ConfirmButton } from '../../parts/controls.tsx';
import { formatGigabytes } from '../../i18n/gigabytes.ts';
import { weekWords } from './week-grid.tsx';
import { weekOf } from './week.ts';

interface Props {
  scope: 'pc' | 'room';
  summary: SettingsSummary;
  reset(this: void, keys: RoomKey[]): Promise<unknown>;
}

function valueWords(summary: SettingsSummary, scope: Props['scope'], key: RoomKey): string {
  const values = scope === 'pc' ? summary.values : summary.roomValues;
  if (key === 'hours') return weekWords(weekOf(summary.spans[scope]));
  if (key === 'policy') return t(`policy.${values.policy}`);
  const value = values[key];
  if (value === null) return t(key === 'diskCap' ? 'settings.noLimit' : 'common.automatic');
  if (typeof value === 'boolean') return t(value ? 'settings.on' : 'settings.off');
  return ['memoryCap', 'diskCap', 'freeFloor'].includes(key) ? formatGigabytes(value) : String(value);
}

/** Says what would be lost before it asks. What only a PC can set, such as its name or slots, is never touched. */
export function ResetButton({ scope, summary, reset }: Props): ReactNode {
  const keys = summary.roomKeys.filter((key) =>
    scope === 'pc' ? summary.origins[key] === 'pc' : key in summary.room,
  );
  if (keys.length === 0) return null;
  const lines = keys.map((key) =>
    t(`reset.${scope}Line`, {
      name: t(`setting.${key}`),
      from: valueWords(summary, scope, key),
      to: valueWords(summary, 'room', key),
    }),
  );
  const label = t(scope === 'pc' ? 'settings.followRoom' : 'settings.defaults');
  return (
    <span className="reset">
      <ConfirmButton
        look="quiet"
        question={t(`reset.${scope}Question`)}
        consequence={lines.join('\n')}
        answer={t('reset.answer')}
        act={() => reset(keys)}
      >
        {label}
      </ConfirmButton>
    </span>
  );
}
