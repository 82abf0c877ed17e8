import { UserError } from '../errors.ts';
import type { Bulk } from '../network/types.ts';
import { Emitter } from '../runtime.ts';
import { Inbox } from './inbox.ts';
import type { Cluster, NodeId, Profile, View } from './types.ts';

/** A cluster of this node alone, which opens no socket. */
export function loneCluster(profile: Profile, self: NodeId = 'local'): { cluster: Cluster; bulk: Bulk } {
  const inbox = new Inbox((fields, message) => {
    throw new Error(`${message}: ${JSON.stringify(fields)}`);
  });
  const views = new Emitter<View>();
  let member = { ...profile, id: self, boot: 'lone', online: true, compatible: true, subnet: '' };
  const viewNow = (): View => ({ self, epoch: 1, master: self, backup: null, members: [member] });
  let view = viewNow();
  const cluster: Cluster = {
    view: () => view,
    onView: views.on,
    on: inbox.on,
    send(to, topic, body) {
      if (to !== self) return;
      const copy = structuredClone(body);
      setImmediate(() => inbox.deliver(topic.name, copy, self));
    },
    updateProfile(change) {
      const changed = { ...member, ...change };
      if (JSON.stringify(changed) === JSON.stringify(member)) return;
      member = changed;
      view = viewNow();
      queueMicrotask(() => views.emit(view));
    },
  };
  const bulk: Bulk = {
    route() {},
    request: () => Promise.reject(new UserError('peer-unreachable', 'This node is not on a network.')),
    sent: () => new Map(),
  };
  return { cluster, bulk };
}
