// Says why a column cannot be numbers or dates, with its first such cells and the option that settles it. Pure.
import type { Problem } from '../../errors.ts';
import { TEXT_CELLS_NAMED_MAX, type Trait } from '../../formats/typed/findings.ts';
import type { ChosenKind } from '../../formats/typed/kinds.ts';
import type { ColumnFindings, Notation } from '../../formats/typed/table.ts';

interface Named {
  column: string;
  /** For a message. */
  cells: string;
  /** The first of them. */
  cell: string;
  file: string;
  line: number;
}

function named({ name, seen }: ColumnFindings, traits: string[]): Named {
  const first = traits.flatMap((trait) => seen[trait]?.first ?? []).slice(0, TEXT_CELLS_NAMED_MAX);
  const cells = first.map(([file, line, cell]) => `${JSON.stringify(cell)} (${file}, line ${line})`);
  const [file, line, cell] = first[0]!;
  return { column: name, cells: [...new Set(cells)].join(', '), cell, file, line };
}

export function strayCells(found: ColumnFindings, kind: 'number' | 'date', traits: Trait[]): Problem {
  const { column, cells, cell, file, line } = named(found, traits);
  const count = traits.reduce((sum, trait) => sum + found.seen[trait]!.count, 0);
  const some = count === 1 ? `${cells} is not a ${kind}` : `${count} cells are not, such as ${cells}`;
  const advice = traits.every((trait) => trait === 'quotedNumber')
    ? `Those are in quotes. To read them as numbers, add --type "${column}=decimal".`
    : `Correct or empty ${count === 1 ? 'it' : 'them'}, or add --type "${column}=text".`;
  return {
    code: 'column-unclear',
    message: `The column "${column}" holds ${kind}s, but ${some}. ${advice}`,
    detail: { fault: 'cells', kind, column, count, cells, cell, file, line, field: 'types' },
  };
}

export function misfits(found: ColumnFindings, type: ChosenKind, traits: Trait[]): Problem {
  const { column, cells, cell, file, line } = named(found, traits);
  return {
    code: 'column-unclear',
    message: `The column "${column}" cannot have the type ${type}, because of ${cells}. Correct such cells, or choose another --type.`,
    detail: { fault: 'type', type, column, cells, cell, file, line, field: 'types' },
  };
}

export function unclearMark(found: ColumnFindings): Problem {
  const { column, cell, file, line } = named(found, ['eitherMark']);
  return {
    code: 'column-unclear',
    message: `${file}, line ${line}: "${cell}" in the column "${column}" could be a decimal or thousands. Add --decimal "." or --decimal ",".`,
    detail: { fault: 'number', kind: 'number', column, cell, file, line, field: 'decimal' },
  };
}

export function mixedCurrencies(found: ColumnFindings, traits: string[]): Problem {
  const { column, cells, cell, file, line } = named(found, traits);
  const currencies = traits.map((trait) => trait.split(' ')[1]).join(' and ');
  return {
    code: 'column-unclear',
    message: `The column "${column}" mixes ${currencies}, as in ${cells}. Convert them to one currency, or add --currencies ignore.`,
    detail: {
      fault: 'currency',
      kind: 'number',
      column,
      currencies,
      cells,
      cell,
      file,
      line,
      field: 'currencies',
    },
  };
}

export function unknownZone(found: ColumnFindings): Problem {
  const { column, cell, file, line } = named(found, ['unknownZone']);
  return {
    code: 'column-unclear',
    message: `${file}, line ${line}: the time zone of "${cell}" in the column "${column}" is unknown, or has several meanings. Write it as an offset, such as +08:00.`,
    detail: { fault: 'zone', kind: 'date', column, cell, file, line },
  };
}

/** With an `order`, some cell is no date in that order. */
export function unclearDates(found: ColumnFindings, order: Notation['dates']): Problem {
  if (order || (found.seen.dmy && found.seen.mdy)) {
    const traits = ['dmy', 'mdy'].filter((trait) => trait !== order);
    const { column, cells, cell, file, line } = named(found, traits);
    const fault = order
      ? `has ${cells}, which is no date in the order ${order}. Check --dates.`
      : `has some dates with the day first and some with the month first: ${cells}. Write them all one way.`;
    return {
      code: 'column-unclear',
      message: `The column "${column}" ${fault}`,
      detail: { fault: 'order', kind: 'date', column, cells, cell, file, line, field: 'dates' },
    };
  }
  const { column, cell, file, line } = named(found, ['either']);
  return {
    code: 'column-unclear',
    message: `${file}, line ${line}: "${cell}" in the column "${column}" could have its day or its month first. Add --dates dmy or --dates mdy.`,
    detail: { fault: 'date', kind: 'date', column, cell, file, line, field: 'dates' },
  };
}
