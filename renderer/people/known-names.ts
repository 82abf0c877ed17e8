import type { PersonSummary } from '../../core/api/contract/people-calls.ts';
import { useCall } from '../api/client.ts';
import { useLive } from '../api/live.ts';
import { compareNames } from '../i18n/format.ts';

export const EVERYONE = 'everyone';

const inOrder = (names: string[]): string[] => [...new Set(names)].sort(compareNames);

export const groupsOf = (people: PersonSummary[]): string[] =>
  inOrder(people.flatMap(({ groups }) => groups));

/** Names to suggest. Only an admin can read the list, so anybody else gets those that they have met. */
export function useKnownNames(): { people: string[]; groups: string[] } {
  const { admin, hasPeople, groups } = useLive((live) => live.session);
  const datasets = useLive((live) => live.datasets);
  const listed = useCall('people', admin && hasPeople ? {} : null).data ?? [];
  const owners = datasets.flatMap(({ mine, owner }) => (mine ? [] : owner.name));
  return {
    people: inOrder([...listed.map(({ name }) => name), ...owners]),
    groups: inOrder([...groupsOf(listed), ...groups]),
  };
}
