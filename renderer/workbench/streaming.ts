// Hadoop Streaming jobs in the editor: which scripts are one, and what runs them.
import type { StreamingJob, TypedCommands } from '../../core/job/streaming/types.ts';
import type { Program } from '../../core/job/types.ts';
import { isEntry } from './picked-files.ts';

export type Commands = Required<TypedCommands>;
type Sources = Program['sources'];

export const STEPS = ['mapper', 'combiner', 'reducer'] as const;

function commandsBy(commandOf: (step: keyof Commands) => string | undefined): Commands {
  return Object.fromEntries(STEPS.map((step) => [step, commandOf(step) ?? ''])) as Commands;
}

/** Such scripts read standard input, where a job of ours defines `map`. */
export function areScripts(sources: Sources): boolean {
  if (sources.some(isEntry)) return false;
  return sources.some(
    ({ name, text }) => !/\.([cm]?[jt]s|py)$/.test(name) || /^\uFEFF?#!|\b(stdin|fileinput)\b/.test(text),
  );
}

/** Goes by the names, such as `wc_map.py` and `wc_reduce.py`. Any other script is taken for the mapper. */
export function guessCommands(sources: Sources): Commands {
  const names = sources.map(({ name }) => name);
  const [combiner, reducer] = [/combin/i, /reduc/i].map((word) => names.findLast((name) => word.test(name)));
  const others = names.filter((name) => name !== combiner && name !== reducer);
  const mapper = others.find((name) => /map/i.test(name)) ?? others[0];
  return commandsBy((step) => ({ mapper, combiner, reducer })[step]);
}

export function commandsOf({ code }: Program): Commands {
  const job = JSON.parse(code) as StreamingJob;
  return commandsBy((step) => (typeof job[step] === 'string' ? job[step] : job[step]?.typed));
}

/** An empty field is a step that is left out. */
export function filledCommands(commands: Commands): TypedCommands {
  return Object.fromEntries(Object.entries(commands).filter(([, typed]) => typed.trim() !== ''));
}
