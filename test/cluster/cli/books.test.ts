import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { hasNamespaces, Lan } from '../../support/namespaces.ts';
import { BOOKS, Room } from '../../support/nodes.ts';

/** Shares no code with the product. */
function reference(folder: string) {
  const counts = new Map<string, number>();
  const files = new Map<string, Set<string>>();
  for (const name of readdirSync(folder).sort()) {
    for (const word of readFileSync(join(folder, name), 'utf8')
      .split(/\P{L}+/u)
      .filter(Boolean)) {
      counts.set(word, (counts.get(word) ?? 0) + 1);
      files.set(word, (files.get(word) ?? new Set()).add(name));
    }
  }
  const words = [...counts.keys()].sort((a, b) => Buffer.compare(Buffer.from(a), Buffer.from(b)));
  return {
    total: [...counts.values()].reduce((a, b) => a + b),
    distinct: words.length,
    wordcount: words.map((word) => `${word}\t${counts.get(word)}\n`).join(''),
    index: words
      .map((word) => `${word}\t${files.get(word)!.size} ${[...files.get(word)!].join(',')}\n`)
      .join(''),
  };
}

function overlapOnDifferentPcs(
  attempts: { kind: string; pc: string; startMs: number; endMs: number }[],
  kind: string,
) {
  const own = attempts.filter((attempt) => attempt.kind === kind);
  return own.some((a) => own.some((b) => a.pc !== b.pc && a.startMs < b.endMs && b.startMs < a.endMs));
}

test.skipIf(!BOOKS)(
  'four PCs count and index the books as --local and a reference do, side by side',
  async () => {
    using lan = hasNamespaces ? new Lan(4) : undefined;
    await using room = new Room();
    const [first, , , last] = await room.cluster(4, { namespaces: lan?.namespaces, args: ['--slots', '1'] });
    const expected = reference(BOOKS!);
    expect([expected.total, expected.distinct]).toEqual([623_948, 22_107]);
    expect(expected.wordcount).toMatch(
      /^A\t509\nABOUT\t2\nACT\t8\nACTRESS\t1\nACTUAL\t8\nADLER\t1\nADVENTURE\t12\n/,
    );
    for (const job of ['wordcount', 'index'] as const) {
      expect(await last!.cli('run', job, BOOKS!)).toBe(expected[job]);
      expect(await first.cli('run', job, BOOKS!, '--local')).toBe(expected[job]);
    }
    // A job this short stays on the PC that has its files, unless they are stored in the room first.
    await last!.cli('put', BOOKS!, '--as', 'books');
    expect(await last!.cli('run', 'index', '@books', '--reducers', '40', '--report', 'report.json')).toBe(
      expected.index,
    );
    const { attempts } = JSON.parse(readFileSync(room.path('report.json'), 'utf8'));
    for (const kind of ['map', 'reduce']) expect(overlapOnDifferentPcs(attempts, kind)).toBe(true);
  },
);
