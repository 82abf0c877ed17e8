// The wording of each error code in both languages, by area,
// and the form field at which each is shown.
import type { Problem } from '../../../core/errors.ts';
import { builtins } from './builtins.ts';
import { code } from './code.ts';
import { doctor } from './doctor.ts';
import { environments } from './environments.ts';
import { files } from './files.ts';
import { people } from './people.ts';
import { queries } from './queries.ts';
import { requests } from './requests.ts';
import { room } from './room.ts';
import { running } from './running.ts';
import { runs } from './runs.ts';
import { storage } from './storage.ts';
import { waiting } from './waiting.ts';
import type { Wording, Wordings } from './wording.ts';

export const AREAS: Wordings[] = [
  builtins,
  code,
  doctor,
  environments,
  files,
  people,
  queries,
  requests,
  room,
  running,
  runs,
  storage,
  waiting,
];

const WORDINGS = new Map(AREAS.flatMap((area) => Object.entries(area)));

export function wordingOf(problem: Problem): Wording | undefined {
  return WORDINGS.get(`${problem.code}/${problem.detail?.fault}`) ?? WORDINGS.get(problem.code);
}

/**
 * The names of the fields that can show this problem, best first. The path `options.reducers`
 * is matched by `options.reducers` or `reducers`, and then by `options`.
 */
export function fieldNamesFor(problem: Problem): string[] {
  const steps = String(problem.detail?.field ?? wordingOf(problem)?.field ?? '').split('.');
  const paths = steps.flatMap((_, cut) => {
    const head = steps.slice(0, steps.length - cut);
    return head.map((_, start) => head.slice(start).join('.'));
  });
  return [...paths.filter(Boolean), problem.code];
}
