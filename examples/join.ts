// Joins two tables: each order, with its customer's city.
import { defineJob, type Emit } from 'labreduce';

type Side = { city: string } | { order: string };

export default defineJob({
  // Values reach reduce in this order, so a customer comes before any of the orders.
  inputs: { customers: 'csv', orders: 'csv' },
  map(row, emit: Emit<string, Side>, task) {
    if (task.input === 'customers') emit(row.id!, { city: row.city! });
    else emit(row.customer!, { order: row.id! });
  },
  reduce(_customer, sides, emit, task) {
    let city: string | undefined;
    for (const side of sides) {
      if ('city' in side) city = side.city;
      else if (city === undefined) task.count('orders without a customer');
      else emit(side.order, city);
    }
  },
});
