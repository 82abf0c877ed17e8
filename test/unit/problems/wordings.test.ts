import { globSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { AREAS } from '../../../renderer/i18n/problems/index.ts';
import { valuesIn, type Wordings } from '../../../renderer/i18n/problems/wording.ts';
import { problemSites, type Site } from '../../support/problem-sites.ts';

/** Code that runs only in a command or a script. */
const NOT_IN_THE_APP = /^(main\/(cli|client|service)|core\/worker\/export|renderer\/i18n)/;

/** Codes that are made in shared code, and that only a command, or a node that is starting, can meet. */
const NEVER_SHOWN = [
  'bad-environment-file',
  'bad-platform',
  'cannot-export',
  'job-not-found',
  'job-unreadable',
  'no-node',
  'node-failed',
  'node-lost',
  'node-running',
  'node-version',
  'pip-platform',
  'service-down',
  'streaming-file',
];

const SITES = globSync('{core,main,renderer}/**/*.{ts,tsx}')
  .map((path) => path.replaceAll('\\', '/'))
  .filter((path) => !NOT_IN_THE_APP.test(path))
  .flatMap((path) => problemSites(path, readFileSync(path, 'utf8')));

const WORDINGS: Wordings = Object.assign({}, ...AREAS);

/** The wordings that a site's problem can be given. */
function keysFor({ code, fault }: Site, wordings: Wordings): string[] {
  const cases = Object.keys(wordings).filter((key) => key.startsWith(`${code}/`));
  if (fault === null) return [code!, ...cases];
  return [cases.find((key) => key === `${code}/${fault}`) ?? code!];
}

function gaps(sites: Site[], wordings: Wordings): string[] {
  const found = sites.flatMap((site) => {
    if (site.code === undefined) return [`${site.place}: write the code out`];
    return keysFor(site, wordings).flatMap((key) => {
      const wording = wordings[key];
      if (!wording) return [`${site.place}: ${key}${site.fault ? `/${site.fault}` : ''} has no words`];
      return [...new Set([wording.en, wording.zh].flatMap((text) => valuesIn(text).required))]
        .filter((name) => name !== 'message' && !site.values.includes(name))
        .map((name) => `${site.place}: ${key} does not carry ${name}`);
    });
  });
  for (const [key, { en, zh }] of Object.entries(wordings)) {
    const own = sites.filter((site) => keysFor(site, wordings).includes(key));
    const { all, required } = valuesIn(en + zh);
    if (own.length === 0) found.push(`${key} is never raised`);
    else
      for (const name of new Set(all))
        if (!required.includes(name) && !own.some(({ values }) => values.includes(name)))
          found.push(`${key} never carries ${name}`);
  }
  return found;
}

test('every problem that can reach the app has words, made of values that it carries', () => {
  const shown = SITES.filter(({ code }) => !NEVER_SHOWN.includes(code!));
  expect(gaps(shown, WORDINGS)).toEqual([]);
  expect(NEVER_SHOWN.filter((code) => !SITES.some((site) => site.code === code))).toEqual([]);
});

const FULL = { full: { en: '{pc} is full<< of {what}>>.', zh: '{pc} 已满。' } };

test.each([
  ["new UserError('full', '', { pc, what })", []],
  ["const detail = { pc }; f({ code: 'full', message, detail: { ...detail, what } })", []],
  ["new UserError('full', '', { what })", ['a.ts:1: full does not carry pc']],
  ["new UserError('full', '', { pc })", ['full never carries what']],
  ["f({ code: a ? 'full' : 'off', message, detail: { pc, what } })", ['a.ts:1: off has no words']],
  [
    "class A extends UserError { constructor() { super('off', '') } }",
    ['a.ts:1: off has no words', 'full is never raised'],
  ],
  ['new UserError(`drain-${why}`, message)', ['a.ts:1: write the code out', 'full is never raised']],
])('the check reads %s', (source, expected) => {
  expect(gaps(problemSites('a.ts', source), FULL)).toEqual(expected);
});

test('a code is worded once', () => {
  expect(AREAS.flatMap((area) => Object.keys(area))).toEqual(Object.keys(WORDINGS));
});

/** These pass on what somebody else wrote. */
const QUOTING = ['job-threw', 'unexpected'];

test('the words are in their language, and hold no command, flag or id', () => {
  const faulty = Object.entries(WORDINGS).filter(
    ([key, { en, zh, advice }]) =>
      !QUOTING.includes(key) &&
      (/labreduce |(^|\s)--?[a-zA-Z]|\{(id|\w+Id|message)\}/.test(
        [en, zh, advice?.en, advice?.zh].join(' '),
      ) ||
        ![zh, advice?.zh ?? zh].every((text) => /\p{Script=Han}/u.test(text)) ||
        // Advice is not filled in.
        valuesIn(`${advice?.en}${advice?.zh}`).all.length > 0),
  );
  expect(faulty.map(([key]) => key)).toEqual([]);
});
