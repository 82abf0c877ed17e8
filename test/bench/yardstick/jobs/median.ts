import { defineJob, type Emit } from 'labreduce';

export default defineJob({
  input: { format: 'csv', select: { user_id: 'string', cents: 'number' } },
  map(order, emit: Emit<string, number>) {
    if (order.cents !== null) emit(order.user_id, order.cents);
  },
  reduce(user, values, emit) {
    const cents = [...values].sort((a, b) => a - b);
    emit(user, cents[(cents.length - 1) >> 1]);
  },
});
