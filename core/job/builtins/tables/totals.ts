// The running totals of a group of rows. They are a flat list, which is cheap to emit and fold:
// the count of rows, and then for each column its count of numbers, sum, rounding error, least and greatest.
// The least and the greatest are bigints where a double would round them.
export type Totals = number[];

const PER_COLUMN = 5;

export function totalsOfRow(row: Record<string, unknown>, names: string[]): Totals {
  const totals = [1];
  for (const name of names) {
    const value = row[name] as number | null;
    if (value === null) totals.push(0, 0, 0, Infinity, -Infinity);
    else if (typeof value === 'bigint')
      totals.push(1, Number(value), Number(value - BigInt(Number(value))), value, value);
    else totals.push(1, value, 0, value, value);
  }
  return totals;
}

export function addTotals(a: Totals, b: Totals): Totals {
  a[0]! += b[0]!;
  for (let at = 1; at < a.length; at += PER_COLUMN) {
    const x = a[at + 1]!;
    const y = b[at + 1]!;
    const sum = x + y;
    a[at]! += b[at]!;
    a[at + 1] = sum;
    // Neumaier's summation: what the addition rounded away is kept on the side.
    a[at + 2]! += b[at + 2]! + (Math.abs(x) >= Math.abs(y) ? x - sum + y : y - sum + x);
    if (b[at + 3]! < a[at + 3]!) a[at + 3] = b[at + 3]!;
    if (b[at + 4]! > a[at + 4]!) a[at + 4] = b[at + 4]!;
  }
  return a;
}

export interface Figures {
  numbers: number;
  sum: number | bigint | null;
  mean: number | null;
  min: number | bigint | null;
  max: number | bigint | null;
}

export function figuresOf(totals: Totals, column: number): Figures {
  const [numbers = 0, rounded = 0, error = 0, min = 0, max = 0] = totals.slice(1 + column * PER_COLUMN);
  if (numbers === 0) return { numbers, sum: null, mean: null, min: null, max: null };
  const sum = Number.isFinite(rounded) ? rounded + error : rounded;
  const figures = { numbers, mean: sum / numbers, min, max };
  // Like a spreadsheet, it shows 15 digits of a fraction, so that 0.1 and 0.2 make 0.3.
  if (!Number.isInteger(sum)) return { ...figures, sum: Number(sum.toPrecision(15)) };
  const exact =
    !Number.isSafeInteger(sum) &&
    [min, max].every((end) => typeof end === 'bigint' || Number.isSafeInteger(end));
  return { ...figures, sum: exact && Number.isInteger(error) ? BigInt(rounded) + BigInt(error) : sum };
}
