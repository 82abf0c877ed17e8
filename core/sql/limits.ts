/** The most tasks that a stage has, and so the most files that a task writes at once. */
export const PARTITIONS_MAX = 256;
