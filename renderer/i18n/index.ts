import i18next, { t, type ParseKeys } from 'i18next';
import type { Problem } from '../../core/errors.ts';
import { usePreferences } from '../preferences.ts';
import { en } from './en.ts';
import { zh } from './zh.ts';
import { chineseProblem } from './zh-problems.ts';

declare module 'i18next' {
  interface CustomTypeOptions {
    resources: { translation: typeof en };
  }
}

export { t };
export type TextKey = ParseKeys;

void i18next.init({
  resources: { en: { translation: en }, zh: { translation: zh } },
  initAsync: false,
  // React puts every string into the page as text.
  interpolation: { escapeValue: false },
});

function applyLanguage(): void {
  const { language } = usePreferences.getState();
  void i18next.changeLanguage(language);
  document.documentElement.lang = language === 'zh' ? 'zh-Hans' : 'en';
}

applyLanguage();
usePreferences.subscribe(applyLanguage);

/** The node words its problems in English. Those that the page raises itself have only a code. */
export function problemText(problem: Problem): string {
  if (Object.hasOwn(en.problem, problem.code)) return t(`problem.${problem.code as keyof typeof en.problem}`);
  return (i18next.language === 'zh' && chineseProblem(problem)) || problem.message;
}
