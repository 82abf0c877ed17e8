import type { Standing } from '../../network/contact.ts';
import type { NodeId } from '../types.ts';
import { refer } from './following.ts';
import { claim, standingOf } from './leading.ts';
import { PCS_MAX } from './messages.ts';
import { byRank, compareStandings, disconnect, isOnline, TICK_MS, type State } from './state.ts';

const ANNOUNCE_GAP_MS = 4 * TICK_MS - 50;
const ANSWER_GAP_MS = 100;
/** A master announces itself at every tick for this long after a start or a loss. */
const LOUD_MS = 5000;
const GREET_GAP_MS = 2000;
const QUIET_GREET_GAP_MS = 10_000;
const FOLLOWER_GREET_GAP_MS = 30_000;
/** Absent PCs are sought eagerly for this long after a start or a loss. */
const EAGER_MS = 60_000;
const GREETINGS_PER_TICK = 2;
const UNANSWERED_MS = 5000;
/** A master that still announces itself after this long cannot reach ours, so ours tries to reach it. */
const LINGERING_MS = 1500;
const SIGHTING_LIFE_MS = 6000;

/** Tells a PC who our master is, which starts a merge if it has another. */
export function greet(state: State, id: NodeId, gapMs = GREET_GAP_MS): boolean {
  const last = state.greetings.get(id);
  const waitMs = state.roster.get(id)?.compatible === false ? Math.max(gapMs, QUIET_GREET_GAP_MS) : gapMs;
  if (state.joining || isOnline(state, id) || (last && state.now - last.at < waitMs)) return false;
  let unansweredSince = last?.unansweredSince ?? state.now;
  if (state.now - unansweredSince >= UNANSWERED_MS) {
    disconnect(state, id);
    unansweredSince = state.now;
  }
  state.greetings.set(id, { at: state.now, unansweredSince });
  if (state.role.kind === 'leading') claim(state, state.role, id);
  else refer(state, state.role, id);
  return true;
}

function announce(state: State): void {
  const usualMs = state.now - state.rosterShrankAt < LOUD_MS ? TICK_MS - 50 : ANNOUNCE_GAP_MS;
  const gapMs = state.owesAnnouncement ? ANSWER_GAP_MS : usualMs;
  if (state.role.kind !== 'leading' || state.joining || state.now - state.announcedAt < gapMs) return;
  state.announcedAt = state.now;
  state.owesAnnouncement = false;
  state.effects.push({ type: 'announce', standing: standingOf(state, state.role) });
}

const outranks = (a: Standing, b: Standing, leewayMs: number): boolean =>
  (compareStandings(a, b) || a.ageMs + leewayMs - b.ageMs) > 0;

/** Only the best master in sight is dialled at once: a handshake per pair would swamp a room as it starts. */
export function sight(state: State, id: NodeId, standing: Standing): void {
  if (isOnline(state, id) || (state.sightings.size >= PCS_MAX && !state.sightings.has(id))) return;
  state.sightings.set(id, { firstAt: state.sightings.get(id)?.firstAt ?? state.now, lastAt: state.now });
  if (state.role.kind !== 'leading') return;
  if (!outranks(standing, standingOf(state, state.role), 100)) {
    state.owesAnnouncement = true;
    return announce(state);
  }
  const best = state.bestSighted;
  if (best && state.now - best.at < TICK_MS && !outranks(standing, best.standing, best.at - state.now))
    return;
  if (greet(state, id, TICK_MS - 50)) state.bestSighted = { standing, at: state.now };
}

function lingering(state: State, forMs: number): NodeId[] {
  for (const [id, { lastAt }] of state.sightings) {
    if (state.now - lastAt < SIGHTING_LIFE_MS) continue;
    state.sightings.delete(id);
    if (!state.roster.has(id)) state.greetings.delete(id);
  }
  return [...state.sightings]
    .filter(([, { firstAt, lastAt }]) => lastAt - firstAt >= forMs)
    .map(([id]) => id);
}

function greetSome(state: State, ids: NodeId[], gapMs: number): void {
  const greetedAt = (id: NodeId): number => state.greetings.get(id)?.at ?? -1;
  let left = GREETINGS_PER_TICK;
  for (const id of ids.sort((a, b) => greetedAt(a) - greetedAt(b))) {
    if (greet(state, id, gapMs) && --left === 0) return;
  }
}

/** Looks for other masters: among those sighted and, for networks without multicast, among absent PCs. */
export function search(state: State): void {
  announce(state);
  if (state.now - state.searchedAt < TICK_MS - 50) return;
  state.searchedAt = state.now;
  if (state.role.kind === 'following') {
    if (state.sightings.size === 0) return;
    // Our master may be on another subnet, out of earshot. Followers step in one after another.
    const turn = [...state.roster.values()].filter((pc) => pc.online && pc.id < state.self.id).length;
    return greetSome(state, lingering(state, 2 * LINGERING_MS + turn * TICK_MS), FOLLOWER_GREET_GAP_MS);
  }
  greetSome(state, lingering(state, LINGERING_MS), GREET_GAP_MS);
  const absent = [...state.roster.values()].filter((pc) => !pc.online).sort(byRank);
  const gapMs = state.now - state.rosterShrankAt < EAGER_MS ? GREET_GAP_MS : QUIET_GREET_GAP_MS;
  greetSome(
    state,
    absent.map((pc) => pc.id),
    gapMs,
  );
}
