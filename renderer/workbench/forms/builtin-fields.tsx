import { X } from 'lucide-react';
import type { ReactNode } from 'react';
import { t } from '../../i18n/index.ts';
import { fieldNamesFor } from '../../i18n/problems/index.ts';
import { Button, Checkbox, NumberField, SelectField, TextField } from '../../parts/controls.tsx';
import { useFieldError, type Fixes } from '../../parts/field-errors.tsx';
import { FurtherInput } from '../data/further-inputs.tsx';
import { rightOf, type Params } from '../draft/draft.ts';
import {
  filledParams,
  isCheckbox,
  shownFields,
  unlistedParams,
  type BuiltinName,
  type Columns,
  type ParamField,
} from './builtins.ts';
import { chosenColumns, listOfColumns } from './column-list.ts';

interface ControlProps {
  field: ParamField;
  /** The problems that it fixes. */
  fixes: Fixes;
  value: string;
  /** Null where they are not known, and the names are typed. */
  columns: string[] | null;
  onChange(this: void, value: string): void;
}

/** Each choice from the menu is added to a list, whose order matters for sorting and joining. */
function ColumnList({
  field,
  fixes,
  value,
  columns,
  onChange,
}: ControlProps & { columns: string[] }): ReactNode {
  const { control, message } = useFieldError(fixes);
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
  const { field, fixes, value, columns, onChange } = props;
  const { kind, required } = field;
  const common = { label: t(field.label), value, required, onChange, fixes };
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

interface Props {
  id: number;
  /** Its place among the job's steps, from 0. */
  index: number;
  builtin: BuiltinName;
  params: Params;
  columns: Columns;
  onChange(this: void, params: Params): void;
}

/** The form of one built-in. */
export function BuiltinFields({ id, index, builtin, params: typed, columns, onChange }: Props): ReactNode {
  const params = filledParams(builtin, typed, columns);
  const setParam = (name: string, value: string): void => onChange({ ...typed, [name]: value });
  const fixes =
    (name: string): Fixes =>
    (problem) =>
      (problem.detail?.step ?? 0) === index && fieldNamesFor(problem).includes(`params.${name}`);
  return (
    <>
      {builtin === 'join' && <FurtherInput name={rightOf(id)} label={t('param.secondTable')} />}
      <div className="fields">
        {shownFields(builtin, typed).map((field) => (
          <ParamControl
            key={builtin + field.name}
            field={field}
            fixes={fixes(field.name)}
            value={params[field.name] ?? ''}
            columns={columns[field.of ?? 'main']}
            onChange={(value) => setParam(field.name, value)}
          />
        ))}
      </div>
      {unlistedParams(builtin, params).map(([name, value]) => (
        <div key={name} className="row bottom">
          <TextField
            label={name}
            fixes={fixes(name)}
            value={value}
            onChange={(text) => setParam(name, text)}
          />
          <Button
            look="quiet"
            icon={X}
            aria-label={t('files.remove', { name })}
            act={() =>
              onChange(Object.fromEntries(Object.entries(typed).filter(([other]) => other !== name)))
            }
          />
        </div>
      ))}
    </>
  );
}
