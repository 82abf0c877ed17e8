// Sorts lines by code point. With no reduce, pairs come out in the order of their keys.
import { defineJob } from 'labreduce';

export default defineJob({
  input: 'lines',
  map(line, emit) {
    emit(line);
  },
  partition: 'range',
  // This map is quick, so a small input is not worth many tasks.
  splits: 8,
});
