// Distributed sort: orders by their amount. With no reduce, pairs come out in the order of their keys.
import { defineJob } from 'labreduce';

export default defineJob({
  input: { format: 'csv', select: { id: 'string', cents: 'number' } },
  map({ id, cents }, emit) {
    emit(cents, id);
  },
  // Each reducer takes a range of keys, so the parts are in order too.
  partition: 'range',
});
