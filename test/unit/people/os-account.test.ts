import { expect, test } from 'vitest';
import { uidOfCaller } from '../../../core/api/server/os-account.ts';

const row = (from: string, to: string, state: string, uid: number, inode: number) =>
  `   1: 0100007F:${from} 0100007F:${to} ${state} 00000000:00000000 00:00000000 00000000  ${uid}        0 ${inode} 1`;

test("the caller is the owner of the other end, and a closed end is nobody's, though it is listed as root's", () => {
  const nodesEnd = row('1F90', '0BB8', '01', 999, 7);
  expect(uidOfCaller([nodesEnd, row('0BB8', '1F90', '01', 1001, 8)].join('\n'), 3000, 8080)).toBe(1001);
  for (const closed of [row('0BB8', '1F90', '05', 0, 0), row('0BB8', '1F90', '01', 0, 0)])
    expect(uidOfCaller([nodesEnd, closed].join('\n'), 3000, 8080)).toBeUndefined();
});
