// Word count as a newcomer writes it.
import { defineJob } from 'labreduce';

export default defineJob({
  map(line, emit) {
    for (const word of line.split(' ')) emit(word, 1);
  },
  combine: (a: number, b: number) => a + b,
});
