import type { Log, Stop } from '../runtime.ts';
import type { NodeId, Topic } from './types.ts';

interface Subscription {
  topic: Topic<unknown>;
  handle(body: unknown, from: NodeId): void;
}

/** Checks each message against its topic's schema and hands it to those who listen. */
export class Inbox {
  readonly #subscriptions = new Map<string, Set<Subscription>>();
  readonly #warn: Log['warn'];

  constructor(warn: Log['warn']) {
    this.#warn = warn;
  }

  readonly on = <Body>(topic: Topic<Body>, handle: (body: Body, from: NodeId) => void): Stop => {
    const subscription: Subscription = { topic, handle };
    const subscriptions = this.#subscriptions.get(topic.name) ?? new Set();
    this.#subscriptions.set(topic.name, subscriptions.add(subscription));
    return () => void subscriptions.delete(subscription);
  };

  deliver(name: string, body: unknown, from: NodeId): void {
    // A copy, so that a handler added by another does not see this message.
    for (const subscription of Array.from(this.#subscriptions.get(name) ?? [])) {
      const parsed = subscription.topic.schema.safeParse(body);
      if (parsed.success) subscription.handle(parsed.data, from);
      else this.#warn({ topic: name, from, issue: parsed.error.issues[0] }, 'dropped a malformed message');
    }
  }
}
