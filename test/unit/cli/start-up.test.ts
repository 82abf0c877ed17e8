import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';

/** The text of a built program, and of all that it loads before it starts. */
function loadedBy(entry: string): string {
  const files = new Set([entry]);
  const texts = files.values().map((file) => {
    const text = readFileSync(new URL(`../../../dist/${file}`, import.meta.url), 'utf8');
    for (const [, chunk] of text.matchAll(/^(?:import|\} from) "\.\/(.+)";$/gm)) files.add(chunk!);
    return text;
  });
  return [...texts].join('\n');
}

const loadsZod = (entry: string) => loadedBy(entry).includes('// node_modules/zod/');

test('commands and runners start without zod, which would add a third to their start', () => {
  expect(['cli.mjs', 'runner.mjs', 'sql-runner.mjs', 'network-thread.mjs'].filter(loadsZod)).toEqual([
    'network-thread.mjs',
  ]);
});
