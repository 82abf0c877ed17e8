// A sweep with no files: for each size of a group, the chance that two of its people share a birthday.
import { defineJob } from 'labreduce';

export default defineJob({
  map(line, emit, task) {
    const people = Number(line);
    const trials = Number(task.params.trials ?? 100_000);
    let shared = 0;
    for (let trial = 0; trial < trials; trial++) {
      // task.random is seeded, so a task that runs again on another PC draws the same numbers.
      const birthdays = new Set(Array.from({ length: people }, () => Math.floor(task.random() * 365)));
      if (birthdays.size < people) shared++;
    }
    emit(people, `${Math.round((100 * shared) / trials)}%`);
  },
  reducers: 0,
});
