// Why a run failed, and what else its owner should know.
import prettyBytes from 'pretty-bytes';
import prettyMs from 'pretty-ms';
import type { Problem } from '../../errors.ts';

export const exited = (exit: number): Problem => ({
  code: 'run-exited',
  message: `It exited with code ${exit}.`,
  detail: { exit: String(exit) },
});

export const signalled = (signal: string): Problem => ({
  code: 'run-signalled',
  message: `It was ended by ${signal}.`,
  detail: { signal },
});

export const notStarted = (program: string, error: string): Problem => ({
  code: 'run-not-started',
  message: `${program} could not be started (${error}).`,
  detail: { program, error },
});

export const timedOut = (timeoutMs: number): Problem => ({
  code: 'run-timed-out',
  message: `It was stopped after ${prettyMs(timeoutMs)}, which is its --timeout.`,
  detail: { timeoutMs },
});

export const printedTooMuch = (limitBytes: number): Problem => ({
  code: 'run-printed-too-much',
  message: `It printed more than ${prettyBytes(limitBytes)}, and was stopped. If that is as it should be, raise --max-output.`,
  detail: { limitBytes },
});

export const wroteTooMuch = (limitBytes: number): Problem => ({
  code: 'run-wrote-too-much',
  message: `It wrote more than ${prettyBytes(limitBytes)}, which is all that --max-output or the PC's disk allows, and was stopped.`,
  detail: { limitBytes },
});

export const tooManyFiles = (limit: number): Problem => ({
  code: 'run-too-many-files',
  message: `It wrote more than ${limit.toLocaleString('en')} files. Have it pack them into an archive.`,
  detail: { limit },
});

export const unreadableOutput = (error: string): Problem => ({
  code: 'run-output-unreadable',
  message: `What it wrote could not be read (${error}). Names must be in UTF-8.`,
  detail: { error },
});

export const nameTaken = (name: string): Problem => ({
  code: 'run-name-taken',
  message: `Its file and one that every run gets are both called ${name}. Rename one.`,
  detail: { name },
});

export const leftOut = (name: string): Problem => ({
  code: 'run-left-link',
  message: `${name} is a link or a device, and was left out.`,
  detail: { name },
});

export const leftProcesses = (): Problem => ({
  code: 'run-left-processes',
  message: 'It left processes running. They were stopped.',
});

export const wroteOutside = (name: string): Problem => ({
  code: 'run-wrote-outside',
  message: `It wrote ../${name}, outside its folder, and that was not kept. Have it write in its own folder.`,
  detail: { name },
});
