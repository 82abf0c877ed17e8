// Unions: lists of datasets that a job reads as one. Each may extend an earlier one, so that a day's list does not
// repeat the year's. Pure.
import type { UnionEntry } from './entries.ts';

export class Unions {
  readonly #byId = new Map<string, UnionEntry>();
  readonly #byLastMember = new Map<string, UnionEntry[]>();

  add(union: UnionEntry): void {
    const last = union.members.at(-1)!;
    this.#byId.set(union.id, union);
    this.#byLastMember.set(last, [...(this.#byLastMember.get(last) ?? []), union]);
  }

  /** In order. Undefined if this is no union, or one that it extends has not arrived. */
  membersOf(id: string): string[] | undefined {
    const lists: string[][] = [];
    for (let next: string | undefined = id; next !== undefined;) {
      const union = this.#byId.get(next);
      if (!union || lists.length === this.#byId.size) return undefined;
      lists.push(union.members);
      next = union.extends;
    }
    return lists.reverse().flat();
  }

  /** The longest of those that `accepts` whose members begin this list. */
  longestStart(
    members: string[],
    accepts: (union: UnionEntry, count: number) => boolean,
  ): { id: string; count: number } | undefined {
    for (let count = members.length; count > 0; count--) {
      const found = this.#byLastMember
        .get(members[count - 1]!)
        ?.find(
          (each) =>
            accepts(each, count) && this.membersOf(each.id)?.join() === members.slice(0, count).join(),
        );
      if (found) return { id: found.id, count };
    }
    return undefined;
  }
}
