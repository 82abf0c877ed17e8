import type { ReactNode } from 'react';
import { t } from '../i18n/index.ts';
import { Checkbox, NumberField, TextField } from '../parts/controls.tsx';
import { changeDraft, useDraft, type Draft } from './draft.ts';

const MEGABYTE = 2 ** 20;

export function RunOptions(): ReactNode {
  const { options, resultName } = useDraft();
  const set = (change: Draft['options']): void => changeDraft({ options: { ...options, ...change } });
  return (
    <details className="card">
      <summary>{t('options.title')}</summary>
      <div className="fields four">
        <TextField
          label={t('options.resultName')}
          placeholder={t('common.automatic')}
          value={resultName}
          onChange={(name) => changeDraft({ resultName: name })}
        />
        <NumberField
          label={t('options.reducers')}
          min={0}
          value={options.reducers}
          onChange={(reducers) => set({ reducers })}
        />
        <NumberField
          label={t('options.maxPcs')}
          min={1}
          value={options.maxPcs}
          onChange={(maxPcs) => set({ maxPcs })}
        />
        <NumberField
          label={t('options.memory')}
          min={1}
          value={options.memoryBytes && Math.ceil(options.memoryBytes / MEGABYTE)}
          onChange={(megabytes) => set({ memoryBytes: megabytes && megabytes * MEGABYTE })}
        />
      </div>
      <div className="fields">
        <Checkbox
          label={t('options.skip')}
          hint={t('options.skipHint')}
          value={options.skipBadRecords ?? false}
          onChange={(skipBadRecords) => set({ skipBadRecords })}
        />
        <Checkbox
          label={t('options.backups')}
          hint={t('options.backupsHint')}
          value={options.backupTasks ?? true}
          onChange={(backupTasks) => set({ backupTasks })}
        />
      </div>
    </details>
  );
}
