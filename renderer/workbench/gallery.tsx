import { Code, X } from 'lucide-react';
import { useId, type ReactNode } from 'react';
import { call } from '../api/client.ts';
import { useLive } from '../api/live.ts';
import { t } from '../i18n/index.ts';
import { Button, SelectField, TextField } from '../parts/controls.tsx';
import { BUILTINS, chosenColumns, shownFields, type BuiltinName, type ParamField } from './builtins.ts';
import { useColumns } from './columns.ts';
import { changeDraft, openCode, useDraft, type Params } from './draft.ts';
import { FurtherInput } from './further-inputs.tsx';

interface ControlProps {
  field: ParamField;
  value: string;
  /** Null where they are not known, and the names are typed. */
  columns: string[] | null;
  onChange(this: void, value: string): void;
}

/** Each choice from the menu is added to a list, whose order matters for sorting and joining. */
function ColumnList({ field, value, columns, onChange }: ControlProps & { columns: string[] }): ReactNode {
  const id = useId();
  const chosen = chosenColumns(value, columns);
  return (
    <div className="field">
      <label htmlFor={id}>{t(field.label)}</label>
      <div className="chips">
        {chosen.map((column) => (
          <button
            key={column}
            type="button"
            aria-label={t('param.without', { column })}
            onClick={() => onChange(chosen.filter((other) => other !== column).join(','))}
          >
            <span className="clip">{column}</span>
            <X />
          </button>
        ))}
        <select
          id={id}
          value=""
          required={field.required && chosen.length === 0}
          onChange={({ target }) => onChange([...chosen, target.value].join(','))}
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
    </div>
  );
}

function ParamControl(props: ControlProps): ReactNode {
  const { field, value, onChange } = props;
  const { kind, required, of } = field;
  const otherId = useDraft(({ others }) => of && others[of]);
  const otherColumns = useColumns(useLive(({ datasets }) => datasets.find(({ id }) => id === otherId)));
  const columns = of ? otherColumns : props.columns;
  const common = { label: t(field.label), value, required, onChange };
  if (Array.isArray(kind))
    return (
      <SelectField
        {...common}
        value={value || kind[0]![0]}
        choices={kind.map(([choice, label]) => [choice, t(label)])}
      />
    );
  if (columns && kind === 'columns') return <ColumnList {...props} columns={columns} />;
  if (columns && kind === 'column')
    return (
      <SelectField
        {...common}
        choices={[['', t('common.choose')], ...columns.map((name) => [name, name] as const)]}
      />
    );
  return (
    <TextField
      {...common}
      placeholder={field.example}
      {...(kind === 'number' && { type: 'number', min: 1 })}
    />
  );
}

export function Gallery({
  chosen,
  params,
  columns,
}: {
  chosen: BuiltinName;
  params: Params;
  columns: string[] | null;
}): ReactNode {
  const setParam = (name: string, value: string): void =>
    changeDraft({
      builtin: chosen,
      builtinParams: { ...useDraft.getState().builtinParams, [chosen]: { ...params, [name]: value } },
    });
  const openAsCode = async (): Promise<void> => {
    openCode((await call('compile', { builtin: chosen })).sources);
    changeDraft({ codeParams: Object.entries(params) });
  };
  const { secondInput } = BUILTINS[chosen];
  const fields = shownFields(chosen, params);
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
                onChange={() => changeDraft({ builtin: name })}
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
          <Button look="quiet" className="slim" icon={Code} act={openAsCode}>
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
              columns={columns}
              onChange={(value) => setParam(field.name, value)}
            />
          ))}
        </div>
      </div>
    </div>
  );
}
