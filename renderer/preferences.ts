import { create } from 'zustand';
import { persist } from 'zustand/middleware';

export type Language = 'en' | 'zh';
export type Theme = 'system' | 'light' | 'dark';

interface Preferences {
  language: Language;
  theme: Theme;
}

export const usePreferences = create<Preferences>()(
  persist(
    (): Preferences => ({ language: navigator.language.startsWith('zh') ? 'zh' : 'en', theme: 'system' }),
    {
      name: 'preferences',
      version: 1,
    },
  ),
);

const COLOUR_NAMES = [
  'text',
  'muted',
  'line',
  'track',
  'surface',
  'accent',
  'accent-text',
  'map',
  'shuffle',
  'reduce',
  'on-phase',
  'good',
  'bad',
  'warn',
] as const;

/** The style sheet's colours and measures, for what is drawn on a canvas. */
export interface Palette extends Record<(typeof COLOUR_NAMES)[number], string> {
  dark: boolean;
  font: string;
  /** Pixels in one rem. */
  rem: number;
}

export const usePalette = create<Palette>(() => ({}) as Palette);

const systemIsDark = matchMedia('(prefers-color-scheme: dark)');

function applyTheme(): void {
  const { theme } = usePreferences.getState();
  const dark = theme === 'system' ? systemIsDark.matches : theme === 'dark';
  document.documentElement.dataset.theme = dark ? 'dark' : 'light';
  const style = getComputedStyle(document.documentElement);
  const colours = Object.fromEntries(COLOUR_NAMES.map((name) => [name, style.getPropertyValue(`--${name}`)]));
  usePalette.setState({ ...colours, dark, font: style.fontFamily, rem: parseFloat(style.fontSize) });
}

applyTheme();
usePreferences.subscribe(applyTheme);
systemIsDark.addEventListener('change', applyTheme);
addEventListener('resize', applyTheme);
// Text that was drawn before its font arrived has to be drawn again.
document.fonts.addEventListener('loadingdone', applyTheme);
