import { execFile, spawn, type ChildProcess } from 'node:child_process';
import { powershell, systemProgram } from '../../windows.ts';

/** A process and all that it starts, including those whose own parent has ended. */
export interface ProcessTree {
  /** The root must start no process until this resolves. It never rejects. */
  ready: Promise<void>;
  /** Also to be called when the root has exited by itself. */
  kill(): void;
}

/** For a process that cannot start others. */
export const loneProcess = (root: ChildProcess): ProcessTree => ({
  ready: Promise.resolve(),
  kill: () => void root.kill('SIGKILL'),
});

/** On Unix, for a root that was spawned detached. */
export function processGroup(root: ChildProcess): ProcessTree {
  return {
    ready: Promise.resolve(),
    kill() {
      try {
        process.kill(-root.pid!, 'SIGKILL');
      } catch {
        // Every process of the group has ended already.
      }
    },
  };
}

const HOLDING = 'holding';

const JOB_OBJECT_CALLS = `
[DllImport("kernel32.dll")] static extern IntPtr CreateJobObjectW(IntPtr security, IntPtr name);
[DllImport("kernel32.dll")] static extern bool SetInformationJobObject(IntPtr job, int kind, int[] limits, int bytes);
[DllImport("kernel32.dll")] static extern bool AssignProcessToJobObject(IntPtr job, IntPtr process);
public static bool Hold(IntPtr process) {
  const int ExtendedLimits = 9, LimitFlags = 4, KillOnClose = 0x2000;
  int[] limits = new int[IntPtr.Size == 8 ? 36 : 28];
  limits[LimitFlags] = KillOnClose;
  IntPtr job = CreateJobObjectW(IntPtr.Zero, IntPtr.Zero);
  return SetInformationJobObject(job, ExtendedLimits, limits, 4 * limits.Length) && AssignProcessToJobObject(job, process);
}`;

const holderScript = (pid: number): string => `$root = [Diagnostics.Process]::GetProcessById(${pid})
$job = Add-Type -MemberDefinition '${JOB_OBJECT_CALLS}' -Name Job -PassThru
if ($job::Hold($root.Handle)) { [Console]::Out.WriteLine('${HOLDING}'); $root.WaitForExit() }`;

/**
 * On Windows. Node's own job object lets grandchildren out, so PowerShell holds one that does not. Windows ends
 * all that is in it when the holder ends, and the holder ends with the root and with this process.
 */
export function jobObject(root: ChildProcess): ProcessTree {
  const [program, ...args] = powershell(holderScript(root.pid!));
  const holder = spawn(program, args, { stdio: ['ignore', 'pipe', 'ignore'], windowsHide: true });
  let holding = false;
  const ready = new Promise<void>((resolve) => {
    holder.stdout.on('data', (said: Buffer) => {
      holding ||= said.includes(HOLDING);
      if (holding) resolve();
    });
    holder.on('error', () => resolve()).on('close', () => resolve());
  });
  return {
    ready,
    kill() {
      holder.kill('SIGKILL');
      if (holding || root.exitCode !== null || root.signalCode !== null) return;
      // Fall back to taskkill if a policy forbids the script. It misses processes whose parent has ended.
      const tree = ['/pid', String(root.pid), '/t', '/f'];
      execFile(systemProgram('taskkill'), tree, { windowsHide: true }, () => root.kill('SIGKILL'));
    },
  };
}
