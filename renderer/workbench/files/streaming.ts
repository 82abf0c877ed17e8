// Hadoop Streaming jobs in the editor: the commands that run their scripts.
import type { StreamingJob, TypedCommands } from '../../../core/job/streaming/types.ts';
import type { Program } from '../../../core/job/types.ts';

export type Commands = Required<TypedCommands>;
export type Step = keyof Commands;

export const STEPS = ['mapper', 'combiner', 'reducer'] as const;

export function commandsBy(commandOf: (step: Step) => string | undefined): Commands {
  return Object.fromEntries(STEPS.map((step) => [step, commandOf(step) ?? ''])) as Commands;
}

/** A program's `sources` are its scripts alone, so its files are taken from the job itself. */
export function shippedFilesOf({ files }: Pick<StreamingJob, 'files'>): Program['sources'] {
  const decoder = new TextDecoder('utf-8', { ignoreBOM: true });
  return files.map(({ name, base64 }) => ({
    name,
    text: decoder.decode(Uint8Array.from(atob(base64), (character) => character.charCodeAt(0))),
  }));
}

export function streamingPartsOf({ code }: Program): { commands: Commands; files: Program['sources'] } {
  const job = JSON.parse(code) as StreamingJob;
  return {
    commands: commandsBy((step) => (typeof job[step] === 'string' ? job[step] : job[step]?.typed)),
    files: shippedFilesOf(job),
  };
}

/** An empty field is a step that is left out. */
export function filledCommands(commands: Commands): TypedCommands {
  return Object.fromEntries(Object.entries(commands).filter(([, typed]) => typed.trim() !== ''));
}

/** Whether a command has the file's name as a word. */
export function runsFile(command: string, name: string): boolean {
  const spaced = (text: string): string => ` ${text.replace(/[\s"'|;()]+(\.\/)?|^\.\//g, ' ').trim()} `;
  return spaced(command).includes(spaced(name));
}
