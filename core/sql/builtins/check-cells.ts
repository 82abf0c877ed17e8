// One task of the stage that looks for bad cells. It fails on the first, or lists the rows that the query will skip.
import { blameJob, shorten } from '../../engine/errors.ts';
import { emptyStats } from '../../engine/task-stats.ts';
import type { TaskResult } from '../../engine/types.ts';
import { UserError } from '../../errors.ts';
import { readNumber } from '../../formats/csv/numbers.ts';
import { rowSources } from '../../formats/typed/row-sources.ts';
import type { StepContext } from '../tasks/context.ts';
import { packOutput } from '../tasks/exchange.ts';
import { scanSql } from '../tasks/scan.ts';
import type { CheckStep } from './check-stage.ts';
import { ADVICE, FAULTS, isBadSql, type CellCheck } from './readings.ts';
import { dateFault } from './target.ts';

const SHOWN_LENGTH_MAX = 80;
const READ_LENGTH_MAX = 500;
/** Bounds the memory that bad cells take. */
const BATCH_ROWS = 245_760;

export async function checkCells(step: CheckStep, context: StepContext): Promise<TaskResult> {
  const { database, spec, setup, host } = context;
  const { checks } = step;
  const tally = emptyStats();
  const columns = checks.map(({ column }, index) => ({ as: `c${index}`, form: 'written' as const, column }));
  const faults = checks.map(
    (check, index) =>
      `when ${isBadSql(`c${index}`, check)} then ['${index}', left(c${index}, ${READ_LENGTH_MAX})]`,
  );
  let before = step.firstPlaces[spec.task]!;
  for (const path of spec.scans[0]!) {
    const { rows, sourceOf } = rowSources(path);
    for (let first = 0; first < rows; first += BATCH_ROWS) {
      const scan = await scanSql(database, [path], {
        columns: [{ as: 'place', form: 'place' }, ...columns],
        places: [first, first + BATCH_ROWS],
      });
      const found = await database.rows<[string, [string, string]]>(
        `from (select place, case ${faults.join(' ')} end as fault from (${scan})) where fault is not null`,
      );
      for (const [place, [check, cell]] of found) {
        const source = sourceOf(Number(place)) ?? { file: step.title, line: before + Number(place) + 1 };
        const error = blameJob(faultOf(cell, checks[Number(check)]!), { ...source, text: shorten(cell) });
        if (!setup.options.skipBadRecords) throw error;
        tally.skipCount++;
        host.skipped?.(error);
      }
    }
    before += rows;
  }
  return { ...packOutput(spec.folder, [undefined]), tally };
}

function faultOf(text: string, { column: { name: column }, need, notation }: CellCheck): UserError {
  const cell = text.slice(0, SHOWN_LENGTH_MAX).toWellFormed();
  const named = `${JSON.stringify(cell)} in the column "${column}"`;
  const number = need === 'date' ? undefined : readNumber(text, notation.decimal ?? '?');
  if (number === 'ambiguous') {
    const message = `${named} could be a decimal or thousands. Add --decimal "." or --decimal ",".`;
    return new UserError('bad-record', message, { fault: 'number', field: 'decimal', cell, column });
  }
  const unclear = need === 'amount' || need === 'number' ? undefined : dateFault(text, notation.dates);
  if (unclear) return unclear;
  if (need === 'amount') {
    const fault =
      number === undefined
        ? `${FAULTS.amount} ${ADVICE}`
        : `is too large or too small to add up exactly. Add --type "${column}=double".`;
    return new UserError('bad-record', `${named} ${fault}`, { fault: 'cell', cell, column });
  }
  const message = `${named} ${FAULTS[need === 'clear' ? 'date' : need]} ${ADVICE}`;
  const detail = { cell, column };
  if (need === 'rank') return new UserError('cell-not-ranked', message, detail);
  return new UserError(need === 'number' ? 'cell-not-number' : 'cell-not-date', message, detail);
}
