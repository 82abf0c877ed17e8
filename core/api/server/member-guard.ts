// Keeps a PC that is not a member of its cluster from changing anything through the API.
import { setTimeout as delay } from 'node:timers/promises';
import type { Network } from '../../cluster/network.ts';
import { admissionOf, type Admission } from '../../cluster/types.ts';
import { UserError } from '../../errors.ts';
import { ADMISSION_PROBLEMS } from '../contract/admission-problems.ts';
import type { Routes } from './server.ts';
import type { NodeServices } from './services.ts';

/** A script may use a node as soon as it has started, which is a moment before it meets the others. */
const MEETING_MS = 8000;
const POLL_MS = 50;

/** Whether this PC is a member. A node that has just started gets a few seconds to meet its cluster first. */
export async function settledAdmission(network: Network): Promise<Admission> {
  const admission = (): Admission => admissionOf(network.cluster.profile);
  const mayMeet = (): boolean => network.membership.admission === 'waiting' && admission() !== 'member';
  while (mayMeet() && performance.now() - network.startedAt < MEETING_MS) await delay(POLL_MS);
  return admission();
}

export function refusal(admission: Exclude<Admission, 'member'>): UserError {
  const { code, message, advice } = ADMISSION_PROBLEMS[admission];
  return new UserError(code, `${message} ${advice}`);
}

export async function requireMember(network: Network): Promise<void> {
  const admission = await settledAdmission(network);
  if (admission !== 'member') throw refusal(admission);
}

function forMembers<Args extends unknown[], Result>(
  network: Network,
  action: (...args: Args) => Result | Promise<Result>,
): (...args: Args) => Promise<Result> {
  return (...args) => requireMember(network).then(() => action(...args));
}

/** The API of a PC that is not a member reads what the PC holds, waits for no master, and changes nothing. */
export function guardServices(services: NodeServices, network: Network): NodeServices {
  const { catalog } = services;
  return {
    ...services,
    catalog: {
      ...catalog,
      add: forMembers(network, (entry) => catalog.add(entry)),
      set: forMembers(network, (key, value) => catalog.set(key, value)),
      async catchUp(signal) {
        if ((await settledAdmission(network)) === 'member') await catalog.catchUp(signal);
      },
    },
  };
}

/** These calls store chunks before they write to the catalog, so `guardServices` would refuse them too late. */
export function guardRoutes(routes: Routes, network: Network): Routes {
  const guarded = ['submit', 'runAgain', 'retry', 'cancel', 'solveEnvironment'].map((name) => [
    name,
    forMembers(network, routes.calls[name]!),
  ]);
  return {
    ...routes,
    calls: { ...routes.calls, ...Object.fromEntries(guarded) },
    upload: forMembers(network, (options, caller, body) => routes.upload(options, caller, body)),
  };
}
