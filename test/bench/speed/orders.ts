// A seeded table for the benchmarks, of about 56 bytes a row.
export const columns = ['order_id', 'user_id', 'day', 'city', 'product', 'quantity', 'cents', 'note'];

export function* orders(count) {
  let state = 1;
  const below = (n) => (state = (state * 48271) % 0x7fffffff) % n;
  const word = () => (below(2e9) + 36 ** 2).toString(36).slice(below(4));
  for (let n = 0; n < count; n++) {
    const note = below(10) === 0 ? `${word()}, ${word()}` : word();
    const day = `2026-0${1 + below(9)}-${10 + below(19)}`;
    yield [`o${n}`, `u${below(1e6)}`, day, `city-${below(2000)}`, word(), 1 + below(9), below(1e5), note];
  }
}

export const csvLine = (row) =>
  `${row.map((cell) => (String(cell).includes(',') ? `"${cell}"` : cell)).join(',')}\n`;

export const csvOfOrders = (count) =>
  Buffer.from(csvLine(columns) + orders(count).map(csvLine).toArray().join(''));
