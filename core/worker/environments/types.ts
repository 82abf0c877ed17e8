import type { EnvironmentRef } from '../../job/environments/types.ts';

/** An environment that is installed on this PC. It is not evicted until this is disposed of. */
export interface OpenEnvironment extends Disposable {
  /** Jobs may read this folder, and never write to it. */
  prefix: string;
  /** What activating it sets. `PATH` has its own folders only, which go before the system's. */
  variables: Record<string, string>;
}

export interface Environments {
  /**
   * Installs it first if need be, which may take minutes. Rejects with a UserError: `environment-platform` on a PC of
   * another platform, `environment-gone`, `environment-not-installed`, `disk-full` or `chunk-unavailable`.
   */
  open(environment: EnvironmentRef, signal: AbortSignal): Promise<OpenEnvironment>;
}
