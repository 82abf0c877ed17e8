import { buffer, text } from 'node:stream/consumers';
import * as fc from 'fast-check';
import { afterEach, expect, test, vi } from 'vitest';
import { fromForm } from '../../../core/api/contract/form.ts';
import { Batches } from '../../../core/api/handlers/data/batches.ts';
import type { FileStream } from '../../../core/formats/types.ts';

const REFUSED = { code: 'bad-upload' };
afterEach(() => void vi.useRealTimers());

function formOf(files: { name: string; content: string; bytes?: number }[]): Promise<Buffer> {
  const form = new FormData();
  for (const { name, content, bytes = Buffer.byteLength(content) } of files)
    form.append(encodeURIComponent(JSON.stringify({ name, bytes })), new File([content], name));
  return buffer(new Response(form).body!);
}

async function* sliced(bytes: Uint8Array, size = 7) {
  for (let start = 0; start < bytes.length; start += size) yield bytes.subarray(start, start + size);
}

async function readAll(files: AsyncIterable<FileStream>) {
  const read = [];
  for await (const { name, bytes } of files) read.push({ name, content: await text(bytes) });
  return read;
}

test("a form's files come out as they went in, however it is sliced", async () => {
  const awkward = fc.string({ unit: fc.constantFrom('\r\n', '--', '"', '%', '; name=', '数', 'a') });
  const files = fc.array(fc.record({ name: awkward, content: awkward }), { minLength: 1 });
  await fc.assert(
    fc.asyncProperty(files, fc.integer({ min: 1, max: 300 }), async (sent, size) => {
      expect(await readAll(fromForm(sliced(await formOf(sent), size)))).toEqual(sent);
    }),
    { seed: 1 },
  );
});

test('a form that is cut short, or whose file has changed size, is refused', async () => {
  const file = { name: 'a.txt', content: 'one\r\n\r\n' };
  const whole = await formOf([file, file]);
  const cut = Array.from(whole.keys(), (length) => whole.subarray(0, length));
  const resized = await Promise.all(
    [0, 3, 5, 6, 8, 9, 20].map((bytes) => formOf([{ ...file, bytes }, file])),
  );
  for (const wire of [...cut, ...resized])
    await expect(readAll(fromForm(sliced(wire)))).rejects.toMatchObject(REFUSED);
});

function sender() {
  const batches = new Batches<unknown>();
  const imports: Promise<unknown>[] = [];
  async function send(index: number, last: boolean, signal = new AbortController().signal) {
    const files = fromForm(sliced(await formOf([{ name: `${index}`, content: 'x' }])));
    return batches.receive('key', { index, last, files }, signal, (all) => (imports[0] = readAll(all)));
  }
  return { batches, imports, send };
}

test('batches make one import, and only in their order', async () => {
  const { send } = sender();
  const answered = new AbortController();
  await expect(send(1, true)).rejects.toMatchObject(REFUSED);
  expect(await send(0, false, answered.signal)).toBe('send-next');
  // Every request's signal ends once it is answered.
  answered.abort();
  for (const index of [0, 2]) await expect(send(index, true)).rejects.toMatchObject(REFUSED);
  expect(await send(1, true)).toMatchObject([{ name: '0' }, { name: '1' }]);
});

test.each(['cancelled', 'left'])('an import that is %s between batches fails', async (how) => {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  const { batches, imports, send } = sender();
  await send(0, false);
  if (how === 'left') vi.runAllTimers();
  else batches.abandon('key');
  await expect(imports[0]).rejects.toMatchObject({ name: 'AbortError' });
  await expect(send(1, true)).rejects.toMatchObject(REFUSED);
});

test('only so many imports wait for a batch, and the one that has waited longest goes', async () => {
  const batches = new Batches();
  const signals: AbortSignal[] = [];
  for (let key = 0; key <= 64; key++) {
    const batch = { index: 0, last: false, files: ReadableStream.from([]) };
    await batches.receive(String(key), batch, new AbortController().signal, (files, signal) => {
      signals.push(signal);
      return readAll(files);
    });
  }
  expect(signals.map(({ aborted }) => aborted)).toEqual([true, ...Array(64).fill(false)]);
});
