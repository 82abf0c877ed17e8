import { fileURLToPath } from 'node:url';
import manifest from '../package.json' with { type: 'json' };

export const VERSION: string = manifest.version;

/** A file that the build made. This module runs from core/ or from a bundle in dist/, which are siblings. */
export function builtPath(name: string): string {
  return fileURLToPath(new URL(`../dist/${name}`, import.meta.url));
}
