import { defineJob, type Emit } from 'labreduce';

type Summary = [count: number, sum: number, min: number, max: number];

export default defineJob({
  input: { format: 'csv', select: { city: 'string', cents: 'number' } },
  map({ city, cents }, emit: Emit<string, Summary>) {
    if (cents !== null) emit(city, [1, cents, cents, cents]);
  },
  combine(a, b) {
    a[0] += b[0];
    a[1] += b[1];
    a[2] = Math.min(a[2], b[2]);
    a[3] = Math.max(a[3], b[3]);
    return a;
  },
  reduce(city, [summary], emit) {
    emit(city, summary!.join());
  },
});
