// Made-up jobs of a command: 12 videos of which two failed, and a sweep of 10,000 values that is still running.
import type { JobSummary } from '../../../core/api/contract/calls.ts';
import type { RunSummary } from '../../../core/api/contract/run-calls.ts';
import type { GeneratedRoom } from './generated-room.ts';

export const VIDEOS = ['day 1/arrival.mov', 'day 1/课堂 (2).mov', '-first $(take).mov'].concat(
  Array.from({ length: 9 }, (_, index) => `day 2/trial-0${index + 1}.mov`),
);

const STATES: Record<string, string> = {
  videos: 'ssssfssssfss',
  running: Array.from({ length: 10_000 }, (_, index) => {
    if (index >= 6200)
      return index < 6900 && index % 50 === 7 ? 'r' : index < 6900 && index % 50 < 7 ? 's' : 'w';
    return index % 211 === 90 || (index >= 4000 && index < 4040) ? 'f' : 's';
  }).join(''),
};

function runOf(id: string, index: number): RunSummary {
  const failed = STATES[id]![index] === 'f';
  const isVideo = id === 'videos';
  const label = isVideo ? VIDEOS[index]! : `rate=${Math.floor(index / 100) / 100} seed=${(index % 100) + 1}`;
  const output = failed ? '' : isVideo ? 'frames: 1843\n' : `{"mean": 0.${4100 + index}}\n`;
  const errors = isVideo
    ? `[mov,mp4,m4a @ 0x55d1c0] moov atom not found\n${label}: Invalid data found when processing input\n`
    : 'Error in solve.default(cov) : system is computationally singular\n';
  const files = isVideo && !failed ? [{ name: label.replace('.mov', '.mp4'), bytes: 18_400_000 }] : [];
  return {
    index,
    label,
    exit: failed ? 1 : 0,
    seconds: failed ? 0.21 : 41 + (index % 7),
    failure: failed ? { code: 'run-exited', message: '', detail: { exit: 1 } } : null,
    notes: [],
    output,
    outputBytes: output.length,
    errors: failed ? errors : '',
    files,
    fileCount: files.length,
  };
}

const PROGRAM = {
  name: 'ffmpeg',
  language: 'command',
  code: JSON.stringify({
    typed: 'ffmpeg -i {} -vf scale=640:-2 {.}.mp4',
    timeoutMs: 600_000,
    words: [],
    files: [],
  }),
  sources: [],
};

/** Makes the room's running job the sweep, adds the videos, and gives the answers to the calls about them. */
export function addRuns(room: GeneratedRoom): Record<string, (input: any) => unknown> {
  const [running, , failed] = room.jobs;
  const links = { retryOf: null, retriedAs: null };
  room.jobs[0] = {
    ...running!,
    name: 'sim.R',
    inputs: [],
    runs: { total: 10_000, succeeded: 0, failed: 0, ...links },
  };
  const videos: JobSummary = {
    ...failed!,
    id: 'videos',
    name: 'ffmpeg',
    failure: { code: 'runs-failed', message: '', detail: { failed: 2, total: 12 } },
    runs: { total: 12, succeeded: 10, failed: 2, ...links },
    result: 'small',
  };
  room.jobs.push(videos);
  room.datasets.push({
    ...room.datasets[2]!,
    id: 'small',
    name: 'small',
    title: 'small',
    reading: { format: 'runs' },
    job: 'videos',
    files: 10,
    records: 12,
  });
  return {
    job: () => videos,
    jobProgram: () => PROGRAM,
    compileCommand: () => PROGRAM,
    tryRun: () => runOf('videos', 0),
    runs: ({ id }) => ({ states: STATES[id], workMs: 452_000, repeatedMs: id === 'videos' ? 0 : 9000 }),
    runsNews: () => ({ failed: [], noted: [], notedCount: 0, clashes: [], clashCount: 0 }),
    runSummaries: ({ id, indexes }) => indexes.map((index: number) => runOf(id, index)),
  };
}
