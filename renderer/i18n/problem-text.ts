import i18next from 'i18next';
import prettyBytes from 'pretty-bytes';
import type { Problem } from '../../core/errors.ts';
import { formatBytes, formatDuration, formatNumber } from './format.ts';
import { wordingOf } from './problems/index.ts';
import { fill, type Texts } from './problems/wording.ts';

/** The node joins lists of PCs or currencies with English words, so they are joined again in the user's language. */
const listInChinese = (list: string): string =>
  list
    .replace(/,? or /, ' 或 ')
    .replace(/,? and /, ' 和 ')
    .replaceAll(', ', '、')
    .replace(/(\d+) (others?|more)$/, '另外 $1 台');

function valueText(name: string, value: string | number | boolean, language: keyof Texts): string {
  if (['pcs', 'currencies'].includes(name) && language === 'zh') return listInChinese(String(value));
  if (typeof value !== 'number' || /^line$|port$/i.test(name)) return String(value);
  // In powers of 1024, to match the memory fields.
  if (name === 'memoryBytes') return prettyBytes(value, { binary: true }).replace('i', '');
  if (name.endsWith('Bytes')) return formatBytes(Math.max(0, value));
  return name.endsWith('Ms') ? formatDuration(value) : formatNumber(value);
}

/** A problem from another version of LabReduce may have a code or a detail that we lack, and keeps its own words. */
export function problemText(problem: Problem, { atField = false } = {}): string {
  const language = i18next.language === 'zh' ? 'zh' : 'en';
  const values: Problem['detail'] = { message: problem.message, ...problem.detail };
  const wording = wordingOf(problem);
  const text =
    wording &&
    fill(wording[language], (name) => {
      const value = values[name] ?? undefined;
      return value === undefined ? undefined : valueText(name, value, language);
    });
  return [
    text ?? problem.message,
    atField && wording?.advice?.[language],
    problem.because && problemText(problem.because),
  ]
    .filter(Boolean)
    .join(language === 'zh' ? '' : ' ');
}
