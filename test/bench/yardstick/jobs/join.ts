import { defineJob, type Emit } from 'labreduce';

export default defineJob({
  // Users come first, so each user's country arrives before the orders.
  inputs: {
    users: { format: 'csv', select: { user_id: 'string', country: 'string' } },
    orders: { format: 'csv', select: { user_id: 'string', order_id: 'string' } },
  },
  map: {
    users: (user, emit: Emit<string, string | [string]>) => emit(user.user_id, [user.country]),
    orders: (order, emit) => emit(order.user_id, order.order_id),
  },
  reduce(_user, values, emit) {
    let country: string | undefined;
    for (const value of values) {
      if (typeof value !== 'string') [country] = value;
      else if (country !== undefined) emit(value, country);
    }
  },
});
