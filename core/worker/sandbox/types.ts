import type { Readable, Writable } from 'node:stream';

export interface SandboxLimits {
  /** For all processes together, with the files that they keep in memory. */
  memoryBytes: number;
  processes: number;
  scratchBytes: number;
}

export interface SandboxRequest {
  /** The program's full path, then its arguments. */
  command: [string, ...string[]];
  /** Files and folders that it may read, under the same paths as outside. */
  readOnly: string[];
  /** The one folder that it may write, and in which it starts. It must exist. */
  scratch: string;
  /** Its whole environment. Other accounts can see this in the list of processes. */
  variables: Record<string, string>;
  /** Whether it starts other programs. It then also sees this PC's program folders. */
  startsPrograms: boolean;
  /** Whether to rank below every other program. It always ranks below the node. */
  lowPriority?: boolean;
  /** Asked again at every measurement. */
  limits?: () => SandboxLimits;
}

export interface Ending {
  /** Such as `exit code 1` or `SIGKILL`. */
  status: string;
  succeeded: boolean;
  /** The limit for which it was stopped. */
  exceeded?: keyof SandboxLimits;
}

export interface SandboxedProcess {
  stdin: Writable;
  stdout: Readable;
  stderr: Readable;
  /** Resolves when it has ended and its output has been read. It never rejects. */
  ended: Promise<Ending>;
  /** How many processes run besides the command itself, where the system tells. */
  otherProcesses(): number;
  /** Whether it can reach no process but those that it starts. */
  isolated: boolean;
  /** Freezes or thaws it and all that it started, where `CAN_PAUSE`. */
  setPaused(paused: boolean): void;
  /** Ends it and all that it started. */
  kill(): void;
}

export type SandboxCheck = { works: true } | { works: false; reason: string };

export interface Sandbox {
  /** False until the self-test has passed. */
  readonly works: boolean;
  /** The self-test, which runs once. */
  check(): Promise<SandboxCheck>;
  /** Where the self-test fails, the command runs unconfined. So ask first whether this PC allows programs. */
  spawn(request: SandboxRequest): Promise<SandboxedProcess>;
  /** The node's variables that programs get, with a PATH of the folders that they can see. */
  programVariables(): Record<string, string>;
}
