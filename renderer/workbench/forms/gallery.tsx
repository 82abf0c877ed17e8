// The workbench's job step: the gallery of built-ins with their forms (here),
// the code editor with its templates, and the run options.
import { Code, X } from 'lucide-react';
import type { ReactNode } from 'react';
import { t } from '../../i18n/index.ts';
import { Button, Checkbox, NumberField, SelectField, TextField } from '../../parts/controls.tsx';
import { useFieldError } from '../../parts/field-errors.tsx';
import { openAsCode } from '../actions.ts';
import {
  BUILTINS,
  isCheckbox,
  shownFields,
  unlistedParams,
  type BuiltinName,
  type Columns,
  type ParamField,
} from './builtins.ts';
import { chosenColumns, listOfColumns } from './column-list.ts';
import { useDraft, useOpenDraft } from '../draft/draft-store.ts';
import { withBuiltin, type BuiltinJob, type Params } from '../draft/draft.ts';
import { FurtherInput } from '../data/further-inputs.tsx';
import { builtinOf, programChoiceOf } from '../draft/request.ts';

interface ControlProps {
  field: ParamField;
  value: string;
  /** Null where they are not known, and the names are typed. */
  columns: string[] | null;
  onChange(this: void, value: string): void;
}

/** Each choice from the menu is added to a list, whose order matters for sorting and joining. */
function ColumnList({ field, value, columns, onChange }: ControlProps & { columns: string[] }): ReactNode {
  const { control, message } = useFieldError(`params.${field.name}`);
  const chosen = chosenColumns(value, columns);
  return (
    <div className="field">
      <label htmlFor={control.id}>{t(field.label)}</label>
      <div className="chips">
        {chosen.map((column) => (
          <button
            key={column}
            type="button"
            aria-label={t('param.without', { column })}
            onClick={() => onChange(listOfColumns(chosen.filter((other) => other !== column)))}
          >
            <span className="clip">{column}</span>
            <X />
          </button>
        ))}
        <select
          {...control}
          value=""
          required={field.required && chosen.length === 0}
          onChange={({ target }) => onChange(listOfColumns([...chosen, target.value]))}
        >
          <option value="">
            {chosen.length > 0 ? '+' : t(field.required ? 'common.choose' : 'common.none')}
          </option>
          {columns
            .filter((column) => !chosen.includes(column))
            .map((column) => (
              <option key={column} value={column}>
                {column}
              </option>
            ))}
        </select>
      </div>
      {message}
    </div>
  );
}

function ParamControl(props: ControlProps): ReactNode {
  const { field, value, columns, onChange } = props;
  const { kind, required } = field;
  const common = { label: t(field.label), value, required, onChange, fixes: `params.${field.name}` };
  if (isCheckbox(kind))
    return (
      <Checkbox
        {...common}
        value={value === kind.ticked}
        onChange={(ticked) => onChange(ticked ? kind.ticked : kind.unticked)}
      />
    );
  if (Array.isArray(kind)) {
    const choices = kind.map(([choice, label]): [string, string] => [choice, t(label)]);
    // A job from the command line may have a value that is not among the choices.
    if (value && !kind.some(([choice]) => choice === value)) choices.push([value, value]);
    return <SelectField {...common} value={value || kind[0]![0]} choices={choices} />;
  }
  if (columns && kind === 'columns') return <ColumnList {...props} columns={columns} />;
  if (columns && kind === 'column')
    return (
      <SelectField
        {...common}
        choices={[['', t('common.choose')], ...columns.map((name) => [name, name] as const)]}
      />
    );
  if (kind === 'number')
    return (
      <NumberField
        {...common}
        min={1}
        placeholder={field.example}
        value={value ? Number(value) : undefined}
        onChange={(number) => onChange(String(number ?? ''))}
      />
    );
  return <TextField {...common} placeholder={field.example} />;
}

export function Gallery({ job, columns }: { job: BuiltinJob; columns: Columns }): ReactNode {
  const open = useOpenDraft();
  const [draft, change] = useDraft();
  const chosen = builtinOf(job, columns);
  const choice = programChoiceOf(job, columns);
  const { params } = choice;
  const setParams = (next: Params): void => change({ job: { ...job, builtin: chosen, params: next } });
  const setParam = (name: string, value: string): void => setParams({ ...job.params, [name]: value });
  const { secondInput } = BUILTINS[chosen];
  const fields = shownFields(chosen, job.params);
  return (
    <div className="job-step">
      <div className="gallery" role="radiogroup" aria-label={t('work.builtins')}>
        {(Object.keys(BUILTINS) as BuiltinName[]).map((name) => {
          const Icon = BUILTINS[name].icon;
          return (
            <label key={name} className="option">
              <input
                type="radio"
                className="cover"
                name="builtin"
                checked={name === chosen}
                onChange={() => change(withBuiltin({ ...draft, job }, name))}
              />
              <Icon />
              <span className="grow">
                <b>{t(`builtin.${name}.title`)}</b>
                <small className="clip">{t(`builtin.${name}.short`)}</small>
              </span>
            </label>
          );
        })}
      </div>
      <div className="job-form">
        <div className="row">
          <h3 className="grow">{t(`builtin.${chosen}.title`)}</h3>
          <Button look="quiet" className="slim" icon={Code} act={() => openAsCode(open, choice)}>
            {t('work.openAsCode')}
          </Button>
        </div>
        <p className="muted">{t(`builtin.${chosen}.text`)}</p>
        {secondInput && <FurtherInput name={secondInput} label={t('param.secondTable')} />}
        <div className="fields">
          {fields.map((field) => (
            <ParamControl
              key={chosen + field.name}
              field={field}
              value={params[field.name] ?? ''}
              columns={columns[field.of ?? 'main']}
              onChange={(value) => setParam(field.name, value)}
            />
          ))}
        </div>
        {unlistedParams(chosen, params).map(([name, value]) => (
          <div key={name} className="row bottom">
            <TextField
              label={name}
              fixes={`params.${name}`}
              value={value}
              onChange={(text) => setParam(name, text)}
            />
            <Button
              look="quiet"
              icon={X}
              aria-label={t('files.remove', { name })}
              act={() =>
                setParams(Object.fromEntries(Object.entries(job.params).filter(([other]) => other !== name)))
              }
            />
          </div>
        ))}
      </div>
    </div>
  );
}
