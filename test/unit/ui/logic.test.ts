import { gunzipSync, gzipSync } from 'node:zlib';
import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { en } from '../../../renderer/i18n/en.ts';
import { zh } from '../../../renderer/i18n/zh.ts';
import { groupFailures } from '../../../renderer/job/failures/failure-groups.ts';
import { arrangeLanes } from '../../../renderer/job/timeline/lanes.ts';
import { ratesOf } from '../../../renderer/job/timeline/rate-points.ts';
import { assignPlaces, fitGrid } from '../../../renderer/map/tiles/places.ts';
import { filledParams } from '../../../renderer/workbench/forms/builtins.ts';
import { firstPart } from '../../../renderer/workbench/data/first-part.ts';
import { asDataset, unusedName } from '../../../renderer/workbench/files/picked-files.ts';
import { GeneratedRoom } from '../../browser/support/generated-room.ts';

const file = (name: string, content: string | Buffer<ArrayBuffer> = '') => ({
  name,
  blob: new Blob([content]),
});

describe('the map', () => {
  test('a PC that joins an arranged room moves no other, and no two share a cell', async () => {
    const place = fc.option(fc.record({ column: fc.nat(5), row: fc.nat(5) }), { freq: 2 });
    const property = fc.property(fc.array(place, { maxLength: 12 }), fc.nat(40), (dragged, joining) => {
      const arranged = assignPlaces(dragged.map((place, index) => ({ id: `old${index}`, place })));
      const pcs = [
        ...Array.from({ length: joining }, (_, index) => ({ id: `new${index}`, place: null })),
        ...Object.entries(arranged).map(([id, place]) => ({ id, place })),
      ];
      const places = assignPlaces(pcs);
      expect(places).toMatchObject(arranged);
      expect(new Set(Object.values(places).map((cell) => JSON.stringify(cell))).size).toBe(pcs.length);
    });
    await fc.assert(property, { seed: 1, numRuns: 30 });
  });

  test.each([1, 6, 40, 200])('%i PCs fit a small window', (count) => {
    const space = { width: 990, height: 560 };
    const places = assignPlaces(new GeneratedRoom(count).pcs);
    const grid = fitGrid(places, space, 14);
    expect(grid).toMatchObject(space);
    for (const place of Object.values(places)) {
      const { x, y, width, height } = grid.boxOf(place);
      expect(grid.placeAt(x + width / 2, y + height / 2)).toEqual(place);
    }
  });
});

describe('a job', () => {
  test('the timeline has a lane for each slot, and pairs a backup with its original', () => {
    const { attempts } = new GeneratedRoom(6).detail(240);
    const { lanes, pairs } = arrangeLanes(attempts, String, (a, b) => a.localeCompare(b), 0);
    expect(lanes.length).toBe(24);
    expect(pairs.map(({ original, backup }) => [original.attempt.state, original.lane, backup.lane])).toEqual(
      [['superseded', 7, 0]],
    );
  });

  test('rates come from running totals, and lost work makes none negative', () => {
    const samples = [100, 400, 300].map((input, index) => ({
      atMs: (index + 1) * 500,
      input,
      shuffle: 0,
      output: 0,
    }));
    expect(ratesOf(samples, 'input')[1]).toEqual([0, 200, 600, 0]);
  });

  test('failures at one line of code are one card, whatever their records', () => {
    const at = (line: number, text: string) => ({
      failure: {
        code: 'job-error',
        message: `bad ${text}`,
        at: { file: 'job.ts', line, text: '' },
        record: { text },
      },
    });
    const groups = groupFailures([at(3, 'a'), at(9, 'b'), at(3, 'c'), at(3, 'a')]);
    expect(groups.map(({ count, records }) => [count, records.length])).toEqual([
      [3, 2],
      [1, 1],
    ]);
  });

  test('a form keeps a column whose name holds a comma, and drops those of another table', () => {
    expect(
      filledParams(
        'summarise',
        { by: '"city, land",gone,year', sum: 'gone' },
        { main: ['year', 'city, land'], second: null },
      ),
    ).toEqual({ by: '"city, land",year' });
  });
});

describe('picked files', () => {
  test('a folder is named from inside, in the order of code points', () => {
    const { title, files } = asDataset(['my logs/😀', 'my logs/～', 'my logs/a/b'].map((name) => file(name)));
    expect(files.map(({ name }) => name)).toEqual(['a/b', '～', '😀']);
    expect(unusedName(title, ['my-logs'])).toBe('my-logs-2');
  });

  test('a large gzip is previewed from its start, and litter is passed over', async () => {
    const packed = gzipSync('line\n'.repeat(4_000_000), { level: 0 });
    const part = await firstPart(
      [{ ...file('.DS_Store', 'x'), found: '.DS_Store' }, file('big.txt.gz', packed)],
      {},
    );
    expect(part.map(({ name }) => name)).toEqual(['big.txt.gz']);
    expect(gunzipSync(await part[0]!.blob.bytes()).toString()).toMatch(/^(line\n)+$/);
  });
});

describe('Chinese', () => {
  test('each text has the same blanks as the English', () => {
    const blanks = (text: string) => new Set(text.match(/\{\{\w+/g));
    const compare = (english: any, chinese: any, path: string): void => {
      if (typeof chinese === 'string') return expect(blanks(chinese), path).toEqual(blanks(english));
      for (const key of Object.keys(chinese)) compare(english[key], chinese[key], `${path}.${key}`);
    };
    compare(en, zh, '');
  });
});
