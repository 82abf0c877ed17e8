import { setTimeout as sleep } from 'node:timers/promises';
import type { Connection } from '../../core/api/client/connection.ts';
import { toProblem, UserError } from '../../core/errors.ts';
import { findNode } from '../find-node.ts';
import { forkNode, type NodeProcess } from '../node-process.ts';
import { savedSession } from '../session-file.ts';
import { findHome, machinePaths, serviceIsInstalled } from '../settings/home.ts';

const POLL_MS = 1000;
const RETRY_MS_MAX = 30_000;
/** A login can come before the service has started. */
const SERVICE_POLLS_MAX = 20;

export interface NodeWatcher {
  /** Called with each node that is found or started, and with undefined when it is lost. */
  onNode(connection: Connection | undefined, uiUrl?: string): void;
  /** Called once for each run of failures. The supervisor keeps trying. */
  onFailure(message: string): void;
}

/** Attaches to this PC's node, or starts one, and does so again whenever it dies. */
export function superviseNode(homeFlag: string | undefined, watcher: NodeWatcher): AsyncDisposable {
  const stopping = new AbortController();
  const { signal } = stopping;
  const { serviceHome } = machinePaths();
  const pause = (ms: number): Promise<void> => sleep(ms, undefined, { signal });
  let home = serviceHome;
  let own: NodeProcess | undefined;

  async function awaitService(): Promise<Connection> {
    for (let poll = 0; poll < SERVICE_POLLS_MAX; poll++) {
      const connection = await findNode(serviceHome);
      if (connection) return connection;
      await pause(POLL_MS);
    }
    throw new UserError('service-down', "This PC's LabReduce service is not running. Ask its administrator.");
  }

  async function reach(): Promise<Connection> {
    // A second node would take the service's port and start a cluster of its own.
    if (!homeFlag && !process.env.LABREDUCE_HOME && serviceIsInstalled()) {
      home = serviceHome;
      return awaitService();
    }
    home = findHome(homeFlag);
    const running = await findNode(home);
    if (running) return running;
    await own?.[Symbol.asyncDispose]();
    signal.throwIfAborted();
    own = forkNode(home, ['--first-run']);
    return own.ready;
  }

  async function keepNode(): Promise<void> {
    let failures = 0;
    while (!signal.aborted) {
      try {
        using connection = await reach();
        const uiUrl = await connection.uiUrl();
        signal.throwIfAborted();
        failures = 0;
        watcher.onNode(connection, uiUrl);
        // The window follows the account's `login` and `logout`.
        do await pause(POLL_MS);
        while (connection.session === savedSession(home) && (await connection.isGenuine()));
        watcher.onNode(undefined);
      } catch (error) {
        if (signal.aborted) return;
        if (failures++ === 0) watcher.onFailure(toProblem(error).message);
        await pause(Math.min(POLL_MS * 2 ** failures, RETRY_MS_MAX)).catch(() => {});
      }
    }
  }

  void keepNode();
  return {
    async [Symbol.asyncDispose]() {
      stopping.abort();
      await own?.[Symbol.asyncDispose]();
    },
  };
}
