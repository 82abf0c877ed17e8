// Hand-ins: everybody's dataset of one name that the caller can read, and how each compares with an expected file.
// This file lists them, and who is missing.
import pLimit from 'p-limit';
import { toProblem, UserError } from '../../../errors.ts';
import type { Dataset } from '../../../storage/catalog/entries.ts';
import type { Catalog } from '../../../storage/types.ts';
import { handInCallSchemas, type HandIn, type HandInAnswers } from '../../contract/hand-in-calls.ts';
import { callGroup, type Caller, type CallGroup } from '../../server/call-group.ts';
import type { NodeServices } from '../../server/services.ts';
import { canListMembers } from '../access/visibility.ts';
import { findDataset, refresh, visibleDatasets } from '../data/lookup.ts';
import { summariseDataset } from '../data/summaries.ts';
import { directoryOf } from '../people/directory.ts';
import { compare, readExpected } from './compare.ts';

/** One whose PCs are off is waited for, and the others go on meanwhile. */
const COMPARED_AT_ONCE = 4;

const byName = (a: string, b: string): number => a.localeCompare(b, 'en', { numeric: true });

function missingFrom(catalog: Catalog, name: string, handedIn: Dataset[], caller: Caller): string[] {
  const directory = directoryOf(catalog);
  const group = directory.group(name);
  if (!group) throw new UserError('no-such-group', `No group is called "${name}".`, { name });
  if (!canListMembers(catalog, caller, group)) {
    const message = `You can list who is in "${name}" once you are in it, or one of them has shared something with you.`;
    throw new UserError('not-your-group', message, { name });
  }
  const done = new Set([caller.person.id, ...handedIn.map(({ owner }) => owner.id)]);
  return group.members.flatMap((id) => (done.has(id) ? [] : directory.person(id)!.name)).sort(byName);
}

export function handInCalls(services: NodeServices): CallGroup {
  const { catalog } = services;
  return callGroup<typeof handInCallSchemas, HandInAnswers>(handInCallSchemas, {
    async handIns({ name, expect, group }, caller) {
      await refresh(catalog, caller.signal);
      const datasets = visibleDatasets(catalog, caller).filter((dataset) => dataset.name === name);
      const missing = group === undefined ? [] : missingFrom(catalog, group, datasets, caller);
      const stored = expect === undefined ? undefined : await findDataset(catalog, expect, caller);
      const expected = stored && (await readExpected(services, stored, caller));
      const oldestFirst = datasets.toSorted((a, b) => a.at - b.at);
      const handIns = await pLimit(COMPARED_AT_ONCE).map(oldestFirst, async (dataset) => {
        const handIn: HandIn = {
          dataset: summariseDataset(dataset, catalog, caller),
          durationMs: dataset.job === undefined ? null : (catalog.outcome(dataset.job)?.durationMs ?? null),
          verdict: null,
          problem: null,
        };
        try {
          if (expected) handIn.verdict = await compare(services, dataset, expected, caller);
        } catch (error) {
          caller.signal.throwIfAborted();
          handIn.problem = toProblem(error);
        }
        return handIn;
      });
      return { handIns: handIns.sort((a, b) => byName(a.dataset.owner.name, b.dataset.owner.name)), missing };
    },
  });
}
