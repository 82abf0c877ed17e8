import { Plus, X } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Problem } from '../../../core/errors.ts';
import { t } from '../../i18n/index.ts';
import { fieldNamesFor } from '../../i18n/problems/index.ts';
import { Button, TextField } from '../../parts/controls.tsx';
import { gridText } from '../command/command.ts';
import type { ParamRow } from '../draft/draft.ts';

interface Props {
  /** A job's parameters, or the names of a grid with their values. A grid needs a row, and a value in each. */
  of: 'params' | 'grid';
  rows: ParamRow[];
  onChange(this: void, rows: ParamRow[]): void;
}

/** A problem that quotes no row's values, such as that there are too many, is shown at the last. */
function isAboutRow(problem: Problem, rows: ParamRow[], index: number): boolean {
  const quoted = rows.findIndex(([, values]) => values.trim() === problem.detail?.text);
  return fieldNamesFor(problem).includes('values') && index === (quoted < 0 ? rows.length - 1 : quoted);
}

/** Rows of a name and a value, in which a name may appear only once. */
export function NamedRows({ of, rows, onChange }: Props): ReactNode {
  const isGrid = of === 'grid';
  const valueLabel = t(isGrid ? 'command.values' : 'rows.value');
  const isRepeat = (name: string, index: number): boolean =>
    name !== '' && rows.findIndex(([other]) => other === name) < index;
  return (
    <>
      {rows.map(([name, value], index) => (
        <div key={index} className="param-row">
          <TextField
            label={t('work.paramName')}
            placeholder={t('work.paramName')}
            required
            fixes={({ code, detail }) => code === 'bad-grid' && detail?.text === gridText([name, value])}
            fault={isRepeat(name, index) ? t('work.paramTwice', { name }) : undefined}
            value={name}
            onChange={(text) => onChange(rows.with(index, [text, value]))}
          />
          <TextField
            label={valueLabel}
            placeholder={valueLabel}
            required={isGrid}
            fixes={isGrid ? (problem) => isAboutRow(problem, rows, index) : `params.${name}`}
            value={value}
            onChange={(text) => onChange(rows.with(index, [name, text]))}
          />
          <Button
            look="quiet"
            icon={X}
            aria-label={t('common.remove')}
            disabled={isGrid && rows.length === 1}
            act={() => onChange(rows.toSpliced(index, 1))}
          />
        </div>
      ))}
      <Button icon={Plus} act={() => onChange([...rows, ['', '']])}>
        {t('work.addParam')}
      </Button>
    </>
  );
}
