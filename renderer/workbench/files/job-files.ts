// The roles of a job's files. None is stored: each follows from what will run, so the list cannot disagree with it.
import {
  codeJob,
  hasFiles,
  isUntouched,
  type CodeFile,
  type CodeJob,
  type Job,
  type JobWithFiles,
} from '../draft/draft.ts';
import { commandsBy, runsFile, STEPS, type Step } from './streaming.ts';

export type CodeRole = 'job' | 'helper' | Step;
export type Role = CodeRole | 'script' | 'side' | 'data';

const OWN_LANGUAGE = /\.([cm]?[jt]s|py)$/i;
const SCRIPT = /\.(sh|pl|rb|awk|r|php)$/i;

export const isCodeName = (name: string): boolean => OWN_LANGUAGE.test(name) || SCRIPT.test(name);
export const canBeJob = (name: string): boolean => OWN_LANGUAGE.test(name);

const languageOf = (name: string): CodeJob['kind'] => (/\.py$/i.test(name) ? 'python' : 'typescript');
const definesJob = ({ text }: CodeFile): boolean =>
  /^(export default|module\.exports\s*=|def map\b)/m.test(text);

function isScript(file: CodeFile): boolean {
  if (!OWN_LANGUAGE.test(file.name)) return SCRIPT.test(file.name) || file.text.startsWith('#!');
  const code = file.text.replace(/^\s*(#|\/\/).*/gm, '');
  if (/\b(sys|process)\.stdin\b|\bimport\b.*\b(stdin|fileinput)\b|\breadFileSync\(\s*0\b/.test(code))
    return true;
  return !definesJob(file) && /^\uFEFF?#!/.test(file.text);
}

/** Undefined if they could be helpers of any job. */
function kindOf(files: CodeFile[]): CodeJob['kind'] | undefined {
  if (files.some(isScript)) return 'streaming';
  const entry = files.find(definesJob);
  return entry && languageOf(entry.name);
}

/** "mapreduce" in a name says nothing of the step. */
function namedStep(name: string): Step | undefined {
  const rest = name.replace(/map[-_ ]?reduce(?!r)/gi, '');
  if (/combin/i.test(rest)) return 'combiner';
  if (/reduc/i.test(rest)) return 'reducer';
  return /map/i.test(rest) ? 'mapper' : undefined;
}

export function roleOf(job: JobWithFiles, name: string): Role {
  if (job.kind === 'command') return 'script';
  const { kind, files, commands } = job;
  if (kind !== 'streaming') return files[0]?.name === name ? 'job' : 'helper';
  const step = (['mapper', 'reducer', 'combiner'] as const).find((each) => runsFile(commands[each], name));
  return step ?? (isCodeName(name) ? 'helper' : 'side');
}

function commandsWithout({ commands }: CodeJob, name: string): CodeJob['commands'] {
  return commandsBy((step) => (runsFile(commands[step], name) ? '' : commands[step]));
}

export function withoutFile<Given extends JobWithFiles>(job: Given, name: string): Given {
  const files = job.files.filter((file) => file.name !== name);
  return { ...job, files, ...(job.kind !== 'command' && { commands: commandsWithout(job, name) }) };
}

/** A role also sets the job's kind, so the user can correct a wrong guess without losing a file. */
export function withRole(job: CodeJob, name: string, role: CodeRole): CodeJob {
  const file = job.files.find((each) => each.name === name)!;
  const rest = withoutFile(job, name);
  if (role === 'job')
    return { ...job, kind: languageOf(name), files: [file, ...rest.files], commands: commandsBy(() => '') };
  if (role === 'helper') return { ...rest, files: [...rest.files, file] };
  return { ...job, kind: 'streaming', commands: { ...rest.commands, [role]: name } };
}

function guessSteps(job: CodeJob, added: CodeFile[]): CodeJob['commands'] {
  const commands = { ...job.commands };
  const free = added.filter(
    ({ name }) => isCodeName(name) && !STEPS.some((step) => runsFile(commands[step], name)),
  );
  for (const step of STEPS) {
    const named = free.filter(({ name }) => namedStep(name) === step);
    commands[step] = named.find(isScript)?.name ?? (commands[step] || named[0]?.name) ?? '';
  }
  const unnamed = free.filter((file) => isScript(file) && !namedStep(file.name));
  for (const step of ['mapper', 'reducer'] as const) commands[step] ||= unnamed.shift()?.name ?? '';
  return commands;
}

/** Whether the files are of another kind of job than the one that the user has begun. */
export function belongElsewhere(job: Job, added: CodeFile[]): boolean {
  if (isUntouched(job)) return false;
  if (!hasFiles(job)) return true;
  if (job.kind === 'command') return false;
  const fresh = added.filter(({ name }) => !job.files.some((file) => file.name === name));
  return kindOf(job.files) !== undefined && (kindOf(fresh) ?? job.kind) !== job.kind;
}

/** New files replace an untouched template and any files of the same name. The rest are added. */
export function withFiles(before: Job, added: CodeFile[]): JobWithFiles {
  const keepsKind = !isUntouched(before) || (before.kind === 'command' && !added.some(definesJob));
  const job = hasFiles(before) && keepsKind ? before : codeJob(languageOf(added[0]!.name), []);
  const fresh = added.filter(({ name }) => !job.files.some((file) => file.name === name));
  const kept = job.files.map((file) => added.find(({ name }) => name === file.name) ?? file);
  const files = [...kept, ...fresh];
  if (job.kind === 'command') return { ...job, files };
  const kind = kindOf(fresh) ?? job.kind;
  if (kind === 'streaming')
    return { ...job, kind, files, commands: guessSteps(job, job.kind === kind ? fresh : files) };
  const entry = fresh.find(definesJob);
  return entry ? withRole({ ...job, files }, entry.name, 'job') : { ...job, files };
}

/** Whether adding the files would replace text that is nowhere else. */
export function overwritesEdits(job: Job, added: CodeFile[]): boolean {
  if (!hasFiles(job)) return false;
  return job.files.some(
    ({ name, text, edited }) => edited && added.some((file) => file.name === name && file.text !== text),
  );
}
