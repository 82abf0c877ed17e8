// Scheduling: which PC runs each task, what happens when one fails, and how a job ends.
// Every node runs an agent and a client, and the elected one also runs the master.
import { setMaxListeners } from 'node:events';
import type { View } from '../cluster/types.ts';
import { JobsClient } from './client.ts';
import { Master } from './master/master.ts';
import type { Jobs, SchedulingPorts } from './types.ts';
import { Agent } from './agent/agent.ts';

/** Makes this node a worker, and the master whenever the view says so. Jobs arrive through the catalog. */
export function startScheduling(ports: SchedulingPorts): Jobs & Disposable {
  const lifetime = new AbortController();
  setMaxListeners(0, lifetime.signal);
  let master: Master | undefined;
  const followView = (view: View): void => {
    if (view.master !== view.self) {
      master?.[Symbol.dispose]();
      master = undefined;
    } else if (master) master.viewChanged(view);
    else master = new Master(ports, lifetime.signal);
  };
  const stopFollowing = ports.cluster.onView(followView);
  followView(ports.cluster.view());
  const worker = new Agent(ports);
  const client = new JobsClient(ports, lifetime.signal);
  return {
    watch: (listener) => client.watch(listener),
    detail: (jobId, signal) => client.detail(jobId, signal),
    runs: (jobId, signal) => client.runs(jobId, signal),
    skips: (jobId, signal) => client.skips(jobId, signal),
    cancel: (jobId) => client.cancel(jobId),
    [Symbol.dispose]() {
      stopFollowing();
      lifetime.abort();
      master?.[Symbol.dispose]();
      worker[Symbol.dispose]();
    },
  };
}
