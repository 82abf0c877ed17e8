import { defineJob, stats, type Emit } from 'labreduce';

export default defineJob({
  input: { format: 'csv', select: { city: 'string', cents: 'number' } },
  map({ city, cents }, emit: Emit<string, number>) {
    if (cents !== null) emit(city, cents);
  },
  combine: stats,
  reduce(city, all, emit) {
    for (const { count, sum, min, max } of all) emit(city, `${count},${sum},${min},${max}`);
  },
});
