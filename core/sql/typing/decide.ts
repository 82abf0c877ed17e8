// Decides each column's type from what was found in all its cells, and from the user's choices. Pure.
import { looseName } from '../../formats/csv/columns.ts';
import { isCurrency, OWN_POINT, type Trait } from '../../formats/typed/findings.ts';
import { kindOf, type ChosenKind } from '../../formats/typed/kinds.ts';
import type { Shape } from '../../formats/typed/shapes.ts';
import type { Column, ColumnFindings, Notation } from '../../formats/typed/table.ts';
import type { ReadOptions } from '../../formats/types.ts';
import { quoted } from '../text.ts';
import { misfits, mixedCurrencies, strayCells, unclearDates, unclearMark, unknownZone } from './problems.ts';

export type Choices = Pick<ReadOptions, 'decimal' | 'dates' | 'currencies' | 'types'>;

const DECIMAL_DIGITS_MAX = 38;
/** DuckDB multiplies decimals of up to 18 digits within 18 digits, so only those of half as many can be kept so. */
const NARROW_DIGITS_MAX = 9;
/** More places than this are a double's, unless there are more digits than a double prints. */
const EXACT_SCALE_MAX = 12;
const DOUBLE_DIGITS_MAX = 17;

const NUMBERS: Trait[] = ['number', 'code', 'quotedNumber'];
const MOMENTS: Trait[] = ['date', 'timestamp', 'instant'];
const CLOCKS: Trait[] = ['time', 'duration'];
const CLASSES: Trait[] = [
  'text',
  'unknownZone',
  'nested',
  'boolean',
  'answer',
  ...CLOCKS,
  ...MOMENTS,
  ...NUMBERS,
];
const FITTING: Record<Exclude<ChosenKind, 'text'>, Trait[]> = {
  integer: NUMBERS,
  decimal: NUMBERS,
  double: NUMBERS,
  boolean: ['boolean', 'answer', ...NUMBERS],
  date: ['date'],
  time: ['time'],
  timestamp: [...MOMENTS, 'unknownZone'],
  duration: CLOCKS,
};
const TYPES: Record<ChosenKind, string> = {
  text: 'VARCHAR',
  integer: 'BIGINT',
  decimal: `DECIMAL(${DECIMAL_DIGITS_MAX},${EXACT_SCALE_MAX})`,
  double: 'DOUBLE',
  boolean: 'BOOLEAN',
  date: 'DATE',
  time: 'TIME',
  timestamp: 'TIMESTAMP',
  duration: 'INTERVAL',
};

type Meaning = { type: string } | { problem: NonNullable<Column['problem']> };

/** A column's own spelling comes before any other. */
export function chosenKind(name: string, { types = {} }: Choices): ChosenKind | undefined {
  const choices = Object.entries(types).reverse();
  return (choices.find(([other]) => other === name) ??
    choices.find(([other]) => looseName(other) === looseName(name)))?.[1];
}

/** For a table that came typed, whose cells are checked as they are read. */
export function applyChoice(column: Column, choices: Choices): Column {
  const kind = chosenKind(column.name, choices);
  const own = kindOf(column.type);
  if (!kind || kind === own) return column;
  const { name, bytes, notation } = column;
  const decimal = (own === 'text' ? choices.decimal : undefined) ?? notation?.decimal ?? '.';
  const dates = choices.dates ?? notation?.dates;
  return {
    name,
    type: TYPES[kind],
    bytes,
    notation: { decimal, dates, style: 'unchecked' },
    ...(kind === 'text' && { isWords: true }),
  };
}

/** A column that cannot have the type chosen for it is text, with a problem. */
export function decideColumn(found: ColumnFindings, choices: Choices, chunkCount: number): Column {
  const { name, bytes, ranges, isUnread } = found;
  if (isUnread) return { name, type: 'VARCHAR', bytes, isUnread };
  const notation = { decimal: markOf(found, choices), dates: orderOf(found, choices) };
  const kind = chosenKind(name, choices);
  const meaning = kind ? asChosen(found, kind, notation, choices) : asFound(found, notation, choices);
  if ('problem' in meaning || meaning.type === 'VARCHAR') {
    const isTidy = !found.seen.untidy && !found.seen.nested;
    const isWords =
      kind === 'text' || (!found.seen.unread && strays(found, ['text', 'boolean', 'answer']).length === 0);
    return { name, type: 'VARCHAR', bytes, notation, isTidy, isWords, ...meaning };
  }
  const { type } = meaning;
  const style = styleOf(found, notation);
  const rises = type === 'BIGINT' && ranges?.length === chunkCount;
  return { name, type, bytes, notation: { ...notation, style }, ...(rises && { ranges }) };
}

const count = ({ seen }: ColumnFindings, traits: Trait[]): number =>
  traits.reduce((sum, trait) => sum + (seen[trait]?.count ?? 0), 0);

const strays = ({ seen }: ColumnFindings, fitting: Trait[]): Trait[] =>
  CLASSES.filter((trait) => seen[trait] && !fitting.includes(trait));

function markOf({ seen, marks }: ColumnFindings, { decimal }: Choices): Notation['decimal'] {
  if (seen.literal) return '.';
  if (marks.includes(OWN_POINT)) return /^[!.]+$/.test(marks) && !seen.comma ? '.' : undefined;
  if (decimal) return decimal;
  if (seen.point && seen.comma) return undefined;
  if (seen.point || seen.comma) return seen.point ? '.' : ',';
  return marks === ',' ? ',' : marks === '.' || marks === '' ? '.' : undefined;
}

function orderOf({ seen }: ColumnFindings, { dates }: Choices): Notation['dates'] {
  return dates ?? (!seen.dmy === !seen.mdy ? undefined : seen.dmy ? 'dmy' : 'mdy');
}

function styleOf({ seen }: ColumnFindings, { decimal }: Notation): Notation['style'] {
  const [own, other] = decimal === ',' ? [seen.comma, seen.point] : [seen.point, seen.comma];
  if (seen.free || other || (seen.scientific && decimal === ',' && own)) return 'free';
  if (seen.marks || (decimal === ',' && seen.eitherMark)) return 'marks';
  return seen.missing ? 'gaps' : undefined;
}

function asFound(found: ColumnFindings, notation: Notation, choices: Choices): Meaning {
  const { seen } = found;
  const cells = count(found, CLASSES);
  const holdsOnly = (traits: Trait[]): boolean => strays(found, traits).length === 0;
  if (cells === 0 || seen.code) return { type: 'VARCHAR' };
  if (holdsOnly(['boolean'])) return { type: 'BOOLEAN' };
  if (holdsOnly(CLOCKS)) return { type: seen.duration ? 'INTERVAL' : 'TIME' };
  if (holdsOnly(['nested']) && !seen.missing) return { type: nestedType(found.shape!) };
  for (const [kind, traits] of [
    ['number', ['number']],
    ['date', FITTING.timestamp],
  ] as ['number' | 'date', Trait[]][]) {
    if (2 * count(found, traits) < cells) continue;
    const meaning = kind === 'number' ? asNumbers(found, notation, choices) : asMoments(found, notation);
    if ('problem' in meaning || holdsOnly(traits)) return meaning;
    return { problem: strayCells(found, kind, strays(found, traits)) };
  }
  return { type: 'VARCHAR' };
}

function asChosen(found: ColumnFindings, kind: ChosenKind, notation: Notation, choices: Choices): Meaning {
  if (kind === 'text') return { type: 'VARCHAR' };
  const { seen } = found;
  const [whole, scale] = digitsOf(found, notation);
  const wrong = strays(found, FITTING[kind]);
  if (kind === 'boolean' && seen.notBit) wrong.push('notBit');
  if ((kind === 'integer' || kind === 'decimal') && seen.scientific) wrong.push('scientific');
  if (kind === 'integer' && seen.fraction) wrong.push('fraction');
  if (kind === 'integer' && notation.decimal && fractionOfEither(found, notation)) wrong.push('eitherMark');
  if (
    kind === 'integer' ? whole > DECIMAL_DIGITS_MAX : kind === 'decimal' && whole + scale > DECIMAL_DIGITS_MAX
  )
    wrong.push('notBit');
  if (wrong.length > 0) return { problem: misfits(found, kind, wrong) };
  if (kind === 'date' || kind === 'timestamp') {
    const meaning = asMoments(found, notation);
    return 'problem' in meaning || seen.instant ? meaning : { type: TYPES[kind] };
  }
  if (FITTING[kind] !== NUMBERS) return { type: TYPES[kind] };
  const meaning = asNumbers(found, notation, choices);
  if ('problem' in meaning) return meaning;
  if (kind === 'double') return { type: 'DOUBLE' };
  return { type: kind === 'integer' ? integerType(found) : decimalType(whole, Math.max(1, scale)) };
}

/** Whether some cell such as 1.200 has the column's decimal mark, and so three places. */
const fractionOfEither = (found: ColumnFindings, notation: Notation): boolean =>
  found.seen.eitherMark !== undefined && digitsOf(found, notation)[1] >= 3;

function digitsOf({ digits }: ColumnFindings, { decimal }: Notation): [whole: number, scale: number] {
  const [whole = 0, scale = 0] = digits.slice(decimal === ',' ? 2 : 0);
  return [whole, scale];
}

const integerType = ({ seen }: ColumnFindings): string =>
  seen.beyond64Bits ? `DECIMAL(${DECIMAL_DIGITS_MAX},0)` : 'BIGINT';

const decimalType = (whole: number, scale: number): string =>
  `DECIMAL(${whole + scale <= NARROW_DIGITS_MAX ? 2 * NARROW_DIGITS_MAX : DECIMAL_DIGITS_MAX},${scale})`;

function asNumbers(found: ColumnFindings, notation: Notation, choices: Choices): Meaning {
  const { seen, digits } = found;
  if (seen.eitherMark && !notation.decimal) return { problem: unclearMark(found) };
  const currencies = Object.keys(seen).filter(isCurrency);
  if (currencies.length > 1 && choices.currencies !== 'ignore')
    return { problem: mixedCurrencies(found, currencies) };
  if (seen.scientific) return { type: 'DOUBLE' };
  const [whole, scale] = digitsOf(found, notation);
  // So long a whole number is a name.
  if (scale === 0) return { type: whole > DECIMAL_DIGITS_MAX ? 'VARCHAR' : integerType(found) };
  const areDoubles = scale > EXACT_SCALE_MAX && digits[4]! <= DOUBLE_DIGITS_MAX;
  return { type: areDoubles || whole + scale > DECIMAL_DIGITS_MAX ? 'DOUBLE' : decimalType(whole, scale) };
}

function asMoments(found: ColumnFindings, { dates }: Notation): Meaning {
  const { seen } = found;
  if (seen.unknownZone) return { problem: unknownZone(found) };
  if (dates ? seen[dates === 'dmy' ? 'mdy' : 'dmy'] : (seen.either ?? (seen.dmy && seen.mdy)))
    return { problem: unclearDates(found, dates) };
  return { type: seen.instant ? 'TIMESTAMP WITH TIME ZONE' : seen.timestamp ? 'TIMESTAMP' : 'DATE' };
}

function nestedType(shape: Shape): string {
  if (typeof shape === 'string')
    return { null: 'VARCHAR', text: 'VARCHAR', boolean: 'BOOLEAN', double: 'DOUBLE', json: 'JSON' }[shape];
  if ('items' in shape) return `${nestedType(shape.items)}[]`;
  if ('digits' in shape) {
    const [whole, scale] = shape.digits;
    if (scale === 0) return whole > 19 ? 'DOUBLE' : 'BIGINT';
    // DuckDB's JSON parser takes a fraction through a double.
    return whole + scale > 15 ? 'DOUBLE' : decimalType(whole, scale);
  }
  const fields = shape.fields.map(([name, field]) => `${quoted(name)} ${nestedType(field)}`);
  return fields.length > 0 ? `STRUCT(${fields.join(', ')})` : 'JSON';
}
