const LINE_CHARACTERS_MAX = 500;

/** A progress bar redraws its line after a carriage return, so that ends a line too. */
export const lastWordsOf = (printed: string, lines: number): string[] =>
  printed
    .split(/[\r\n]+/)
    .filter((line) => line.trim())
    .slice(-lines)
    .map((line) => line.slice(0, LINE_CHARACTERS_MAX));
