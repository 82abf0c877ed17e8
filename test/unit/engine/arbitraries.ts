import * as fc from 'fast-check';

const units = [
  '',
  'a',
  'b',
  '\0',
  '\x01',
  '\x02',
  '\t',
  '\n',
  'é',
  '～',
  '😀',
  '\ud83d',
  '\ude00',
  '\ufffd',
  '\ud7ff',
  'a long shared prefix ',
];
export const anyString = fc.oneof(
  fc.array(fc.constantFrom(...units), { maxLength: 6 }).map((parts) => parts.join('')),
  fc.string({ unit: 'binary' }),
);

const scalar = fc.oneof(
  anyString,
  fc.double(),
  fc.integer(),
  fc.integer({ min: -3, max: 130 }),
  fc.bigInt(),
  fc
    .bigInt({ min: -3n, max: 3n })
    .chain((n) => fc.constantFrom(n, 2n ** 53n + n, n - 2n ** 64n, 10n ** 400n * n)),
  fc.constantFrom(null, true, false, 2 ** 53, -(2 ** 64), Infinity, -Infinity, NaN),
  fc.uint8Array({ maxLength: 10, max: 3 }),
  fc.uint8Array(),
);

export const { key: anyKey, value: anyValue } = fc.letrec<{ key: any; value: any }>((tie) => ({
  key: fc.oneof(
    { maxDepth: 3 },
    scalar.map((key) => (key === 0 ? 0 : key)),
    fc.array(tie('key'), { maxLength: 3 }),
  ),
  value: fc.oneof(
    { maxDepth: 3 },
    scalar,
    fc.date(),
    fc.array(tie('value'), { maxLength: 3 }),
    fc.dictionary(fc.oneof(anyString, fc.constant('__proto__')), tie('value'), {
      maxKeys: 3,
      noNullPrototype: true,
    }),
  ),
}));

function rank(key) {
  if (key === null) return 0;
  if (typeof key === 'object') return Array.isArray(key) ? 5 : 4;
  return { boolean: 1, number: 2, bigint: 2, string: 3 }[typeof key];
}

/** The documented order of keys, written without the codec. */
export function compareKeys(a, b): number {
  if (rank(a) !== rank(b) || a === null) return rank(a) - rank(b);
  if (rank(a) >= 3) {
    const [x, y] = [a, b].map((key) =>
      Array.from(key, (part: any) => (rank(key) === 3 ? part.codePointAt(0) : part)),
    );
    for (let at = 0; at < Math.min(x.length, y.length); at++) {
      const order = compareKeys(x[at], y[at]);
      if (order !== 0) return order;
    }
    return x.length - y.length;
  }
  if (Number.isNaN(a) || Number.isNaN(b)) return Number(Number.isNaN(a)) - Number(Number.isNaN(b));
  return a < b ? -1 : a > b ? 1 : Number(typeof a === 'bigint') - Number(typeof b === 'bigint');
}
