// The aggregate as a newcomer writes it.
import { defineJob } from 'labreduce';

export default defineJob({
  input: 'csv',
  map(row, emit) {
    const cents = Number(row.cents);
    emit(row.city, [1, cents, cents, cents]);
  },
  combine: (a: number[], b: number[]) => [
    a[0] + b[0],
    a[1] + b[1],
    Math.min(a[2], b[2]),
    Math.max(a[3], b[3]),
  ],
  reduce(city, totals, emit) {
    for (const total of totals) emit(city, total.join(','));
  },
});
