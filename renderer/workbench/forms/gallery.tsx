// The workbench's job step: the gallery of built-ins with their forms (here),
// the code editor with its templates, and the run options.
import { Code } from 'lucide-react';
import type { ReactNode } from 'react';
import { t } from '../../i18n/index.ts';
import { Button } from '../../parts/controls.tsx';
import { openAsCode, openAsSql } from '../actions.ts';
import { useDraft, useOpenDraft } from '../draft/draft-store.ts';
import { withBuiltin, type BuiltinJob } from '../draft/draft.ts';
import { builtinOf, programChoiceOf } from '../draft/request.ts';
import { BuiltinFields } from './builtin-fields.tsx';
import { BUILTINS, NO_COLUMNS, type BuiltinName, type JobColumns } from './builtins.ts';
import { LaterSteps } from './later-steps.tsx';
import { isTableBuiltin } from './table-builtins.ts';

interface Props {
  job: BuiltinJob;
  columns: JobColumns;
  /** A dataset that holds at least the start of the main input. */
  sample: string | undefined;
}

export function Gallery({ job, columns, sample }: Props): ReactNode {
  const open = useOpenDraft();
  const [draft, change] = useDraft();
  const chosen = builtinOf(job, columns);
  const choice = programChoiceOf(job, columns);
  const isTable = isTableBuiltin(chosen);
  return (
    <>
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
            {isTable ? (
              <Button
                sendsForm
                look="quiet"
                className="slim"
                icon={Code}
                disabled={!sample}
                act={() => openAsSql(open, choice, sample)}
              >
                {t('sql.open')}
              </Button>
            ) : (
              <Button look="quiet" className="slim" icon={Code} act={() => openAsCode(open, choice)}>
                {t('work.openAsCode')}
              </Button>
            )}
          </div>
          <p className="muted">{t(`builtin.${chosen}.text`)}</p>
          <BuiltinFields
            id={0}
            index={0}
            builtin={chosen}
            params={job.params}
            columns={columns[0] ?? NO_COLUMNS}
            onChange={(params) => change({ job: { ...job, builtin: chosen, params } })}
          />
        </div>
      </div>
      {isTable && <LaterSteps job={{ ...job, builtin: chosen }} columns={columns} />}
    </>
  );
}
