import type { Start } from '../runner/protocol.ts';
import { loadJavaScript } from './javascript.ts';
import type { LoadedJob, Print } from './language.ts';
import { loadPython } from './python.ts';
import { loadStreaming } from './streaming.ts';

/** Loads a job of maps and reduces. */
export async function loadProgram({ program, environmentPrefix }: Start, print: Print): Promise<LoadedJob> {
  switch (program.language) {
    case 'javascript':
      return loadJavaScript(program, print);
    case 'python':
      return loadPython(program, print, environmentPrefix);
    case 'streaming':
      return loadStreaming(program, print);
    default:
      throw new Error(`This runner cannot load ${program.language}.`);
  }
}
