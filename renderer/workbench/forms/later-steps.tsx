import { CornerDownRight, X } from 'lucide-react';
import type { ReactNode } from 'react';
import { t } from '../../i18n/index.ts';
import { Button } from '../../parts/controls.tsx';
import { useDraft } from '../draft/draft-store.ts';
import { rightOf, type BuiltinJob, type Step } from '../draft/draft.ts';
import { BuiltinFields } from './builtin-fields.tsx';
import { BUILTINS, type JobColumns } from './builtins.ts';
import { STEP_KINDS, type TableBuiltin } from './table-builtins.ts';

/** The steps that follow a table built-in, each on the result of the one before, and the buttons that add one. */
export function LaterSteps({ job, columns }: { job: BuiltinJob; columns: JobColumns }): ReactNode {
  const [{ others }, change] = useDraft();
  const { more = [] } = job;
  const setSteps = (steps: Step[]): void => change({ job: { ...job, more: steps } });
  const add = (builtin: TableBuiltin): void =>
    setSteps([...more, { id: (more.at(-1)?.id ?? 0) + 1, builtin, params: {} }]);
  const remove = (step: Step): void =>
    change({
      job: { ...job, more: more.filter((other) => other !== step) },
      others: Object.fromEntries(Object.entries(others).filter(([name]) => name !== rightOf(step.id))),
    });
  return (
    <>
      {more.map((step, index) => {
        const number = index + 2;
        const own = columns[step.id] ?? { main: columns[0]?.main ? [] : null, second: null };
        const Icon = BUILTINS[step.builtin].icon;
        return (
          <section key={step.id} className="later-step" aria-label={t('steps.title', { number })}>
            <header>
              <Icon />
              <div className="grow">
                <small>{t('steps.title', { number })}</small>
                <h3>{t(`builtin.${step.builtin}.title`)}</h3>
                {columns[step.id]?.main?.length === 0 && <small>{t('steps.waiting')}</small>}
              </div>
            </header>
            <div className="stack">
              <BuiltinFields
                {...step}
                index={index + 1}
                columns={own}
                onChange={(params) => setSteps(more.with(index, { ...step, params }))}
              />
            </div>
            <Button
              look="quiet"
              icon={X}
              aria-label={t('steps.remove', { number })}
              act={() => remove(step)}
            />
          </section>
        );
      })}
      <div className="row wraps add-step" role="group" aria-label={t('steps.addLabel')}>
        <CornerDownRight />
        <b>{t('steps.add')}</b>
        {STEP_KINDS.map((builtin) => (
          <Button key={builtin} icon={BUILTINS[builtin].icon} act={() => add(builtin)}>
            {t(`stepKind.${builtin}`)}
          </Button>
        ))}
      </div>
    </>
  );
}
