import { existsSync } from 'node:fs';
import path from 'node:path';
import type { Program } from './types.ts';

type Source = Program['sources'][number];

/** A Python job and the modules beside it that it imports, at any depth. */
export async function pythonSources(
  entry: string,
  read: (file: string) => Promise<Source>,
): Promise<Source[]> {
  const sources: Source[] = [];
  // A Set's iterator also visits what is added on the way.
  const files = new Set([entry]);
  for (const file of files) {
    const source = await read(file);
    sources.push(source);
    for (const module of importedModules(source.text)) {
      const dots = /^\.*/.exec(module)![0].length;
      let base = dots ? path.join(file, '../'.repeat(dots)) : path.dirname(entry);
      for (const step of module.split('.').filter(Boolean)) {
        base = path.join(base, step);
        for (const found of [`${base}.py`, path.join(base, '__init__.py')].filter(existsSync))
          files.add(found);
      }
    }
  }
  return sources;
}

/** Dotted names that may be modules. `from a import b` gives `a.b`, as b may be a module too. */
function importedModules(text: string): string[] {
  const statement =
    /(?:^|[;:])[ \t]*(?:from[ \t]+(\S+)[ \t]+)?import[ \t]*(\([^)]*\)|(?:\\\r?\n|[^\n#;])+)/gm;
  return [...text.matchAll(statement)].flatMap(([, from, list]) => {
    const names = list!.replaceAll(/#.*/g, '').match(/[\p{ID_Continue}.]+/gu) ?? [''];
    return names.map((name) => (from ? `${from.replace(/\.?$/, '.')}${name}` : name));
  });
}
