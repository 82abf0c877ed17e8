import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { scratch, store } from './support.ts';

const bytes = (base64) => Buffer.from(base64, 'base64');

// Node cannot write these formats. Made with `bzip2 -1` and `xz -0` from "one YZ\ntw", "o\n", nothing, "line\n" 60,000
// times (several blocks of bzip2), a tar of a.txt, and "deep\n" compressed twice.
const BZIP2 = {
  first: bytes('QlpoMTFBWSZTWf5V/JMAAANTgAAQQAAAMAIBhIAgACIGRggyYgEHvacF3JFOFCQ/lX8kwA=='),
  second: bytes('QlpoMTFBWSZTWQygKhYAAADBAAAQAACgACEAgrF3JFOFCQDKAqFg'),
  nothing: bytes('QlpoMRdyRThQkAAAAAA='),
  long: bytes(
    'QlpoMTFBWSZTWXrx9R0AdSpBAAAQAiUgAEgpRNApUYwqCo4qCo6VBUeKgqNKgqOMUFZJlNZoRfaqQB1KkEAABACJSAAUGaAKVD1OFQVGKgqMVBUbFQVHCoKj5igrJMprPJBbocAThwggAAIARKQACgzQBSoepwqCoxUFRioKjxUFR3FQVHzFBWSZTWcmgp7kAAAvBAAAQAiUgADDNAJqkZlNL2lhaXC7kinChIKbrv9I',
  ),
  tar: bytes(
    'QlpoMTFBWSZTWQ422k8AAG37gMmQAAFAAVWAAAhgAB5ACAggAFQ0mgADQ0CSSeU0ZNGmg3/lCSEE3QhGmLTG3eECGCJGOH5ZDsIQyBpPCPeZjWhUdVfL6MyIgPi7kinChIBxttJ4',
  ),
  nested: bytes(
    'QlpoMTFBWSZTWb1p0+UAAAz/7EEgSABxQCgBcEIIMABEAAJAKAAUASAgACAAIxk9R6gNB6nqPKG9SGMABMAATCg0jtI94si2VCM3SEgZa8qrs/gz+oBlMCifi7kinChIXrTp8oA=',
  ),
};
const XZ = {
  first: bytes(
    '/Td6WFoAAATm1rRGAgAhAQwAAACPmEGcAQAIb25lIFlaCnR3AAAAAOfwSHCNCKsLAAEhCWwYxdUftvN9AQAAAAAEWVo=',
  ),
  second: bytes('/Td6WFoAAATm1rRGAgAhAQwAAACPmEGcAQABbwoAAABf1EbKOxrIrAABGgLcLqV+H7bzfQEAAAAABFla'),
  nothing: bytes('/Td6WFoAAATm1rRGAAAAABzfRCEftvN9AQAAAAAEWVo='),
  long: bytes(
    '/Td6WFoAAATm1rRGAgAhAQwAAACPmEGc5JPfAHZdADYaSh8HtRFpFs9VPF+aS+tMskiNqTT9wjntEmBfQ3Rl56Y9KrzOFZAdnZZ11fSZi8wdo+rKez65ZdqiJCuI9EyQnYSgBSSjm/bgEzA553jyIXy96QionDkaDdtwxcBa1Qj5x9qt/PtSK3TNHlsgQvnavdSRgAAAAADqarSfdHFehwABkgHgpxIAKzAn3LHEZ/sCAAAAAARZWg==',
  ),
  tar: bytes(
    '/Td6WFoAAATm1rRGAgAhAQwAAACPmEGc4Cf/AFtdADCLiofEDvKXpPh1PcQ1UpCfZUhubTLmFwXOHFMopPqihX0LqyBiZGpdpvscPphYWI6dgHZl3XHwbv3SXpl/BeKSQBojm0PQ9yUmPTtqXpbMgTUE53uTSgx+5QAAAFmu20XwJXqXAAF3gFAAAACUVpmvscRn+wIAAAAABFla',
  ),
  nested: bytes(
    '/Td6WFoAAATm1rRGAgAhAQwAAACPmEGcAQA//Td6WFoAAATm1rRGAgAhAQwAAACPmEGcAQAEZGVlcAoAAAAA0vjdMNZPmdwAAR0FuC2Arx+2830BAAAAAARZWgCTM/i/pMcGBgABWEDnIzgkH7bzfQEAAAAABFla',
  ),
};
const XZ_WITH_SHA256 = bytes(
  '/Td6WFoAAArh+wyhAgAhAQwAAACPmEGcAQABYQoAAACHQo/FIoA9MQZee8488D/kdQlmMeXge716D95gxM8lxwABMgJ2gPgjGJtLmgEAAAAAClla',
);

describe.each([
  { ending: 'bz2', samples: BZIP2, tars: ['a.tar.bz2', 'a.tbz2', 'a.TBZ'] },
  { ending: 'xz', samples: XZ, tars: ['a.tar.xz', 'a.txz'] },
])('.$ending', ({ ending, samples, tars }) => {
  const name = `a.txt.${ending}`;
  const joined = Buffer.concat([samples.first, samples.nothing, samples.second]);
  const isRefused = (content, as = name) =>
    store({ [as]: content }).then(
      () => false,
      (error) => error.message.startsWith(`${as} is damaged`),
    );

  test('streams that are joined end to end are all read, however the bytes arrive', async () => {
    for (const sliceBytes of [1, 2, 3, 7, 1000]) {
      const files = await (await store({ [name]: joined }, {}, { sliceBytes })).files();
      expect(files).toEqual({ 'a.txt': Buffer.from('one YZ\ntwo\n') });
    }
    expect((await store({ [name]: samples.long })).values()).toEqual(Array(60_000).fill('line'));
    expect((await store({ [name]: samples.nothing })).values()).toEqual([]);
  });

  test('a tar is expanded under each of its names, and text under such a name is refused', async () => {
    for (const tar of tars) {
      expect((await store({ [tar]: samples.tar })).records()).toEqual([
        { file: 'a.tar/a.txt', line: 1, value: 'tar' },
      ]);
      expect(await isRefused('<html>Not found</html>', tar)).toBe(true);
    }
  });

  test('one file may be inside another, and imports may run side by side', async () => {
    const stored = await Promise.all([samples.nested, joined].map((content) => store({ [name]: content })));
    expect(stored.map((each) => each.values())).toEqual([['deep'], ['one YZ', 'two']]);
  });

  test('it is refused wherever it is cut, but between its streams', async () => {
    const whole = Buffer.concat([samples.long, samples.second]);
    const passed: number[] = [];
    for (const at of whole.keys()) if (!(await isRefused(whole.subarray(0, at)))) passed.push(at);
    expect(passed).toEqual([samples.long.length]);
  });

  test('altered bytes, other data and zeros are damage, but the padding of a tar is not', async () => {
    const altered = Buffer.from(samples.first);
    altered[30] ^= 1;
    const damaged = [
      altered,
      Buffer.concat([joined, Buffer.from('and some other data')]),
      Buffer.concat([joined], joined.length + 3),
      Buffer.concat([joined], 20_480),
      Buffer.concat([joined.subarray(0, 20)], joined.length),
      Buffer.alloc(4096),
    ];
    for (const content of damaged) expect(await isRefused(content)).toBe(true);
    expect((await store({ [name]: Buffer.concat([joined], 10_240) })).values()).toEqual(['one YZ', 'two']);
  });

  test('a broken upload is not blamed on the file', async () => {
    async function* broken() {
      for (let count = 0; count < 20; count++) yield samples.first;
      throw new Error('connection lost');
    }
    await expect(store({ [name]: broken() })).rejects.toThrow(/^connection lost$/);
  });

  test('one that expands without end stops at the free space', async () => {
    async function* endless() {
      for (;;) yield samples.long;
    }
    const folder = scratch();
    const freeBytes = () =>
      5e6 - readdirSync(folder).reduce((sum, file) => sum + statSync(join(folder, file)).size, 0);
    const storing = store({ [name]: endless() }, { chunkBytes: 2 ** 20 }, { folder, freeBytes });
    await expect(storing).rejects.toMatchObject({ code: 'import-no-room' });
  });
});

test('xz streams may have padding between them, and a check that cannot be made is named', async () => {
  const padded = Buffer.concat([XZ.first, Buffer.alloc(8), XZ.second, Buffer.alloc(4)]);
  expect((await store({ 'a.xz': padded })).values()).toEqual(['one YZ', 'two']);
  await expect(store({ 'a.xz': XZ_WITH_SHA256 })).rejects.toThrow('SHA-256 check; unpack it first');
});

test('text that starts as bzip2 does is still text', async () => {
  expect((await store({ 'a.txt': 'BZh91 is a code\n' })).values()).toEqual(['BZh91 is a code']);
});
