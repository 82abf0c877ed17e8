// The labels of an axis. Each axis is as brief as it can be while its labels still differ.

const plain = new Intl.NumberFormat('en', { maximumSignificantDigits: 15, useGrouping: 'min2' });
const compact = new Intl.NumberFormat('en', { maximumSignificantDigits: 15, notation: 'compact' });

/** Four digits have no comma, as they are often years. */
export function numberTicks(ticks: number[]): string[] {
  const areRound = ticks.every((tick) => tick % 1000 === 0) && ticks.some((tick) => Math.abs(tick) >= 1e6);
  return ticks.map((tick) => (areRound ? compact : plain).format(tick || 0));
}

/** ISO 8601, which reads the same in every language. A tick that is null has no label. */
export function timeTicks(ticks: (number | null)[]): string[] {
  const texts = ticks.map((ms) => (ms === null ? '' : new Date(ms).toISOString().replace('T', ' ')));
  const shown = texts.filter(Boolean);
  const allEnd = (ending: string): boolean => shown.every((text) => text.endsWith(`${ending}.000Z`));
  const dropped = ['-01-01 00:00:00', '-01 00:00:00', ' 00:00:00', ':00', ''].find(allEnd);
  const end = dropped === undefined ? -'Z'.length : -`${dropped}.000Z`.length;
  // Times of day leave out the year.
  const start = dropped?.includes(' ') ? 0 : dropped === ':00' ? 'YYYY-'.length : 'YYYY-MM-DD '.length;
  return texts.map((text) => text.slice(start, end));
}
