import { mkdir, writeFile } from 'node:fs/promises';
import { pathToFileURL } from 'node:url';
import open from 'open';
import { openingPagePath } from './session-file.ts';
import { userHome } from './settings/home.ts';

/** Every user can read a command line, so the address and its token reach the browser in a private file. */
export async function openPage(url: string): Promise<void> {
  const path = openingPagePath();
  await mkdir(userHome(), { recursive: true });
  const page = `<!doctype html><meta http-equiv="refresh" content="0;url=${url}"><a href="${url}">Open LabReduce</a>`;
  await writeFile(path, page, { mode: 0o600 });
  // With no browser, the address that was printed still works.
  (await open(pathToFileURL(path).href)).on('error', () => {});
}
