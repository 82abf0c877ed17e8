import { useState, type ReactNode } from 'react';
import { formatNumber } from '../../i18n/format.ts';
import { t, type TextKey } from '../../i18n/index.ts';
import { Checkbox, NumberField, TextField } from '../../parts/controls.tsx';
import { GranteeField } from '../../people/share.tsx';
import { useDraft } from '../draft/draft-store.ts';
import { retryOf, type CommandJob, type Job, type Options } from '../draft/draft.ts';

interface NumberOption {
  label: TextKey;
  min: number;
  /** How many of the option's units make one of the field's. */
  unit?: number;
  usual?: number;
}
interface CheckboxOption {
  label: TextKey;
  hint: TextKey;
  usual: boolean;
}

/** The type makes it a compile error to add a job option without a field. */
const FIELDS: Record<keyof Options, NumberOption | CheckboxOption> = {
  reducers: { label: 'options.reducers', min: 0 },
  maxPcs: { label: 'options.maxPcs', min: 1 },
  memoryBytes: { label: 'options.memory', min: 1, unit: 2 ** 20, usual: 2 ** 30 },
  stallMs: { label: 'options.stall', min: 0.001, unit: 1000, usual: 600_000 },
  outputBytesMax: { label: 'options.outputMax', min: 0.000001, unit: 2 ** 20, usual: 2 ** 35 },
  cores: { label: 'options.cores', min: 1, usual: 1 },
  skipBadRecords: { label: 'options.skip', hint: 'options.skipHint', usual: false },
  backupTasks: { label: 'options.backups', hint: 'options.backupsHint', usual: true },
};
const TIMEOUT: NumberOption = { label: 'options.timeout', min: 0.001, unit: 1000 };

/** Those under More options. A command has no records or reducers, and its cores are beside it. */
function namesFor({ kind }: Job): (keyof Options)[] {
  if (kind === 'command') return ['maxPcs', 'memoryBytes', 'outputBytesMax', 'backupTasks'];
  return (Object.keys(FIELDS) as (keyof Options)[]).filter((name) => name !== 'cores');
}

/** A retry keeps its job's value for an option that is left out, so an emptied field has to send the usual one. */
export function withUsual(options: Options): Record<string, unknown> {
  return Object.fromEntries(
    Object.entries(FIELDS).map(([name, { usual }]) => [
      name,
      options[name as keyof Options] ?? usual ?? null,
    ]),
  );
}

/** Twelve digits hide the rounding to whole bytes, and no digit that was typed. */
const inUnits = (value: number, { unit = 1 }: NumberOption): number => Number((value / unit).toPrecision(12));

function describeSet(names: (keyof Options)[], options: Options): string[] {
  return names.flatMap((name) => {
    const [field, value] = [FIELDS[name], options[name]];
    if (value === undefined || value === field.usual) return [];
    const text =
      'min' in field ? formatNumber(inUnits(Number(value), field)) : t(value ? 'options.on' : 'options.off');
    return t('options.set', { label: t(field.label), value: text });
  });
}

interface AmountProps {
  field: NumberOption;
  fixes: string;
  /** What an empty field means, if there is no usual amount. */
  unset: string;
  value: number | undefined;
  onChange(this: void, value: number | undefined): void;
}

function AmountField({ field, fixes, unset, value, onChange }: AmountProps): ReactNode {
  // Kept apart from the option, which is in whole units and could not give back "0.1" as it was typed.
  const [typed, setTyped] = useState<number>();
  const { label, min, unit, usual } = field;
  const asOption = (number: number | undefined): number | undefined =>
    number && unit ? Math.round(number * unit) : number;
  return (
    <NumberField
      label={t(label)}
      fixes={fixes}
      min={min}
      step={unit ? 'any' : 1}
      placeholder={usual ? String(inUnits(usual, field)) : unset}
      value={asOption(typed) === value ? typed : value === undefined ? value : inUnits(value, field)}
      onChange={(number) => {
        setTyped(number);
        onChange(asOption(number));
      }}
    />
  );
}

function OptionField({ name }: { name: keyof Options }): ReactNode {
  const [{ options }, change] = useDraft();
  const field = FIELDS[name];
  const value = options[name];
  const common = {
    fixes: name,
    onChange: (next: number | boolean | undefined): void => change({ options: { ...options, [name]: next } }),
  };
  if ('hint' in field)
    return (
      <Checkbox
        {...common}
        label={t(field.label)}
        hint={t(field.hint)}
        value={Boolean(value ?? field.usual)}
      />
    );
  return (
    <AmountField
      {...common}
      field={field}
      unset={t('common.automatic')}
      value={value as number | undefined}
    />
  );
}

/** What each run of a command may take. */
export function RunLimits({ job }: { job: CommandJob }): ReactNode {
  const [, change] = useDraft();
  return (
    <div className="fields run-limits">
      <OptionField name="cores" />
      <AmountField
        field={TIMEOUT}
        fixes="timeoutMs"
        unset={t('common.none')}
        value={job.timeoutMs}
        onChange={(timeoutMs) => change({ job: { ...job, timeoutMs } })}
      />
    </div>
  );
}

export function RunOptions(): ReactNode {
  const [draft, change] = useDraft();
  const { job, options, resultName, share } = draft;
  const names = namesFor(job);
  const named = resultName && t('options.set', { label: t('options.resultName'), value: resultName });
  const shared = share.trim() && t('share.with', { names: share });
  const { numbers = [], ticks = [] } = Object.groupBy(names, (name) =>
    'min' in FIELDS[name] ? 'numbers' : 'ticks',
  );
  return (
    <details className="card">
      <summary>
        {t('options.title')}
        {[named, shared, ...describeSet(names, options)].filter(Boolean).map((text) => (
          <span key={text} className="set-option">
            {text}
          </span>
        ))}
      </summary>
      <div className="fields four">
        <TextField
          label={t('options.resultName')}
          placeholder={t('common.automatic')}
          fixes={['resultName', 'name-promised']}
          disabled={Boolean(retryOf(draft))}
          value={resultName}
          onChange={(name) => change({ resultName: name })}
        />
        <GranteeField
          label={t('share.field')}
          placeholder={t('share.nobody')}
          disabled={Boolean(retryOf(draft))}
          value={share}
          onChange={(typed) => change({ share: typed })}
        />
        {numbers.map((name) => (
          <OptionField key={name} name={name} />
        ))}
      </div>
      <div className="fields">
        {ticks.map((name) => (
          <OptionField key={name} name={name} />
        ))}
      </div>
    </details>
  );
}
