import type { Cluster } from '../../cluster/types.ts';
import type { Bulk } from '../../network/types.ts';
import type { Runtime } from '../../runtime.ts';
import type { Jobs } from '../../scheduler/types.ts';
import type { Catalog, Storage } from '../../storage/types.ts';
import type { InstalledEnvironments } from '../../worker/environments/index.ts';
import type { NodeExecutor } from '../../worker/index.ts';

/** The parts of a running node that the API's calls are written against. */
export interface ClusterServices {
  runtime: Runtime;
  cluster: Cluster;
  bulk: Bulk;
  catalog: Catalog;
  storage: Storage;
  jobs: Jobs;
}

/** What the calls that take in files and jobs need as well. */
export interface NodeServices extends ClusterServices {
  executor: Pick<NodeExecutor, 'describe' | 'runStep' | 'expectStep' | 'tryJob' | 'tryRun' | 'runningTasks'>;
  environments: Pick<InstalledEnvironments, 'fromEarlierRuns' | 'uninstall'>;
  scratchFolder: string;
  freeBytes(): number;
}
