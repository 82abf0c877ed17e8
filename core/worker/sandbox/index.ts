// The OS sandbox in which all user code runs: no network, no other processes, and only the files it is given.
import { delimiter, join } from 'node:path';
import { launch } from './launch.ts';
import { selfTest } from './self-test.ts';
import type { Sandbox, SandboxCheck, SandboxRequest } from './types.ts';
import {
  inheritedVariables,
  isWithin,
  ownFolders,
  pathFolders,
  runtimeFiles,
  systemProgramFolders,
  systemView,
  viewOf,
  type View,
} from './view.ts';

export interface SandboxOptions {
  /** Read-only folders for programs, besides the system's. */
  programFolders?: () => string[];
  /** The node's own folders, which stay hidden even inside a folder that is shown. */
  secrets?: string[];
  /** The jobs are those of the person who runs this process, so programs get that person's folders and variables. */
  ownJobs?: boolean;
}

export function openSandbox({
  programFolders = () => [],
  secrets = [],
  ownJobs = false,
}: SandboxOptions = {}): Sandbox {
  let checking: Promise<SandboxCheck> | undefined;
  let works = false;
  let runtime: string[] | undefined;

  function view({ readOnly, startsPrograms }: SandboxRequest): View {
    const programs = startsPrograms
      ? [...systemProgramFolders(), ...programFolders(), ...(ownJobs ? ownFolders() : [])]
      : [];
    runtime ??= runtimeFiles();
    return viewOf(systemView(startsPrograms), [...runtime, ...programs, ...readOnly], secrets);
  }

  async function check(): Promise<SandboxCheck> {
    const result = await (checking ??= selfTest((request) => launch(request, view(request))));
    works = result.works;
    return result;
  }

  return {
    get works() {
      return works;
    },
    check,
    spawn: async (request) => launch(request, (await check()).works ? view(request) : undefined),
    programVariables() {
      const seesAll = ownJobs || !works;
      const added = programFolders();
      const shown = [...systemProgramFolders(), ...added];
      const path = [
        ...added.flatMap((folder) => [join(folder, 'bin'), folder]),
        ...pathFolders().filter((folder) => seesAll || shown.some((other) => isWithin(other, folder))),
      ];
      return { ...inheritedVariables(seesAll), PATH: path.join(delimiter) };
    },
  };
}
