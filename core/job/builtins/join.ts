// Joins the tables named `left` and `right` where their cells are the same in the columns `on`.
import { defineJob, type Emit, type Select } from 'labreduce';
import { emitRow, labeller, type Label, type Row } from './tables/cells.ts';
import { BUILTIN_PARAMS } from './tables/declarations.ts';
import { aliased, allowOnly, choice, columnList, requiredColumns } from './tables/params.ts';
import { Refusal } from './tables/refusal.ts';
import { rightName } from './tables/result-columns.ts';

type Sided = [side: 'left' | 'right', row: Row];

/** pandas writes a column of ids as 7.0 once it has a gap. Three zeros may be thousands. */
const WHOLE_WITH_POINT = /^\s*(-?(?:0|[1-9]\d*))(?:[.,]0{1,2}|[.,]0{4,})\s*$/;

export default defineJob((params) => {
  allowOnly(params, BUILTIN_PARAMS.join);
  const on = requiredColumns(params, 'on');
  const rightOn = params.rightOn ? columnList(params, 'rightOn') : on;
  if (rightOn.length !== on.length)
    throw new Refusal('join-columns-uneven', 'on and rightOn must list as many columns as each other.', {
      param: 'rightOn',
    });
  const keep = choice(params, 'keep', BUILTIN_PARAMS.join.keep);
  const keepsAlone = { left: keep === 'left' || keep === 'all', right: keep === 'right' || keep === 'all' };
  const asLabel = labeller(params);
  const label = (cell: unknown): Label =>
    asLabel(params.exact === 'true' ? cell : (cell as string).replace(WHOLE_WITH_POINT, '$1'));
  const { names } = aliased('key', on, 'string');
  const table = (columns: string[]): { format: 'csv'; select: Select } => ({
    format: 'csv',
    select: { ...aliased('key', columns, 'string').select, row: 'row' },
  });
  const rightKeys = rightOn.map((name) => name.toLowerCase());

  function emitJoined(emit: Emit, left: Row, right: Row): void {
    const cells = Object.entries(left);
    for (const [name, cell] of Object.entries(right)) {
      if (rightKeys.includes(name.toLowerCase())) continue;
      cells.push([rightName(name, keepsAlone.right, (other) => Object.hasOwn(left, other)), cell]);
    }
    emitRow(emit, cells);
  }

  return {
    // A key's right rows arrive first and are held. Its left rows stream past them.
    inputs: { right: table(rightOn), left: table(on) },
    map(cells: Record<string, unknown>, emit: Emit<Label[], Sided>, task) {
      const side = task.input as Sided[0];
      const key = names.map((name) => label(cells[name]));
      if (keepsAlone[side] || !key.includes(null)) emit(key, [side, cells.row as Row]);
    },
    reduce(key, values, emit) {
      const keyCells = (): Row =>
        Object.fromEntries(on.map((name, index) => [name, String(key[index] ?? '')]));
      // As in SQL, an empty cell matches nothing.
      const canMatch = !key.includes(null);
      const rights: Row[] = [];
      let matched = false;
      for (const [side, row] of values) {
        if (side === 'left') {
          matched = true;
          if (rights.length === 0 && keepsAlone.left) emit([], row);
          for (const right of rights) emitJoined(emit, row, right);
        } else if (canMatch) rights.push(row);
        else emitJoined(emit, keyCells(), row);
      }
      if (!matched && keepsAlone.right) for (const right of rights) emitJoined(emit, keyCells(), right);
    },
  };
});
