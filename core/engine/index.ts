// One task's data path. plan.ts, tally.ts and results.ts are for the node, and are imported by name.
export { describeJob } from './describe.ts';
export { blameJob } from './errors.ts';
export { openGroups, openInput, openSink } from './open.ts';
export { runTask } from './run-task.ts';
