import { expect, test } from 'vitest';
import { activityFor } from '../../../core/api/handlers/access/activity.ts';
import { granteesOf, revocationsOf, type ShareChange } from '../../../core/storage/catalog/shares.ts';

type Changes = Map<string, ShareChange>;
const grantee = (id: string) => ({ id, name: id });
let keys = 0;

/** `+a` shares with a, `-a` takes that back, and `-` takes back all. */
function after(start: Changes, steps: string): Changes {
  const changes = new Map(start);
  for (const [sign, id] of steps.split(' ').filter(Boolean)) {
    const grant = () => ({ grant: grantee(id!), after: revocationsOf(id!, changes) });
    changes.set(`key-${keys++}`, sign === '+' ? grant() : { revoke: id ?? null });
  }
  return changes;
}

test.each([
  ['shares of both sides add up', '', '+b', '+c', 'abc'],
  ['a share can be given again', '-a +a', '', '', 'a'],
  ['taking back one leaves the others', '+b', '-a', '+c', 'bc'],
  ['taking back wins over a share on the other side', '', '-b', '+b', 'a'],
  ['taking back wins however busy the other side was', '', '-a', '-a +a -a +a', ''],
  ['taking back all wins over a share that it never saw', '', '-', '+b', ''],
  ['a share after taking back all counts', '', '- +b', '', 'b'],
])('%s', (_, before, left, right, expected) => {
  const start = after(new Map(), before);
  const sides = [after(start, left), after(start, right)];
  for (const order of [sides, sides.toReversed()]) {
    const merged = new Map(order.flatMap((side) => [...side]));
    const idsIn = (changes: Changes) => granteesOf('entry', [grantee('a')], changes).map(({ id }) => id);
    expect(idsIn(merged).join('')).toBe(expected);
    expect(idsIn(after(merged, '+a +b'))).toEqual(expect.arrayContaining(['a', 'b']));
  }
});

test('an entry from before there was privacy is shared with everyone, until that is taken back', () => {
  expect(granteesOf('entry', undefined, new Map())).toEqual([grantee('everyone')]);
  expect(granteesOf('entry', undefined, after(new Map(), '-'))).toEqual([]);
});

test("a benched PC's last error is for admins, even where it holds up one's own job", () => {
  const benched = { code: 'benched', message: 'pc1: SECRET', detail: { pc: 'pc1', error: 'SECRET' } };
  const activity = { jobs: [{ id: 'own', waiting: benched }], pcs: [{ benched }] };
  const person = { id: 'ada' };
  const seenBy = (admin: boolean) =>
    activityFor(
      { isForgotten: () => false, job: () => ({ owner: person }) },
      { person, admin, groups: [] },
      activity,
    );
  expect(seenBy(true)).toEqual(activity);
  expect(JSON.stringify(seenBy(false))).not.toContain('SECRET');
  expect(seenBy(false).jobs[0]!.waiting).toMatchObject({ code: 'benched-see-admin', detail: { pc: 'pc1' } });
});
