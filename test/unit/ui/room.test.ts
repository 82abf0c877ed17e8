import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { roomSchema } from '../../../core/api/contract/settings-schema.ts';
import { parseHours } from '../../../core/worker/idle-policy/hours.ts';
import { jobEvents } from '../../../renderer/map/feed/feed-events.ts';
import { assignPlaces } from '../../../renderer/map/tiles/places.ts';
import { fromGigabytes, toGigabytes } from '../../../renderer/i18n/gigabytes.ts';
import { weekOf, weekText } from '../../../renderer/settings/policy/week.ts';

test('whatever is drawn on the week grid is a valid setting that reads back the same', async () => {
  const drawn = fc
    .array(fc.boolean(), { minLength: 336, maxLength: 336 })
    .filter((cells) => cells.includes(true));
  const chequered = Array.from({ length: 336 }, (_, cell) => (cell + Math.floor(cell / 48)) % 2 === 0);
  const property = fc.property(drawn, (cells) => {
    const week = cells.flatMap((on) => Array<boolean>(30).fill(on));
    const { hours } = roomSchema.parse({ hours: weekText(week) });
    expect(weekOf(parseHours(hours!)!).join()).toBe(week.join());
  });
  await fc.assert(property, { seed: 1, numRuns: 20, examples: [[chequered]] });
});

test('hours that start between cells are kept to the minute', () => {
  expect(weekText(weekOf(parseHours('mon-fri 17:45-24:00, sat-sun')!))).toBe('mon-fri 17:45-24:00, sat-sun');
});

test.each([0, 0.001, 0.01, 0.05, 20.05, 12_345.678])('%d GB comes back as typed', (size) => {
  expect(toGigabytes(fromGigabytes(size))).toBe(size);
});

test('a tile that was stored far away is brought back to the room', () => {
  const pcs = [
    { id: 'a', place: { column: 0, row: 0 } },
    { id: 'b', place: { column: 999, row: 1 } },
  ];
  expect(assignPlaces(pcs)).toEqual({ a: { column: 0, row: 0 }, b: { column: 3, row: 1 } });
});

test('of the jobs that a PC hears of, only those that start or end now are news', () => {
  const job = (id: string, state: string, pc = 'other'): any => ({ id, name: id, state, owner: { pc } });
  const jobs = [
    job('old', 'succeeded'),
    job('watched', 'failed'),
    job('new', 'running'),
    job('quick', 'succeeded', 'me'),
  ];
  const news = (catchingUp: boolean) =>
    jobEvents(new Map([['watched', 'running']]), jobs, { self: 'me', catchingUp }).map(({ name }) => name);
  expect(news(false)).toEqual(['watched', 'new', 'quick']);
  expect(news(true)).toEqual(['watched']);
});
