// Tells videos, pictures and the like from files that can be read as records.
import type { PickedFile } from '../../api/upload.ts';
import { visibleFiles } from '../data/first-part.ts';
import { isPackedName } from './packed-names.ts';

const FILES_MAX = 20;
const START_BYTES = 1024;

async function isOpaque({ name, blob }: PickedFile): Promise<boolean> {
  // Binary, but the node expands or converts it.
  if (isPackedName(name)) return false;
  // A file that cannot be read is reported when it is uploaded.
  const start = new Uint8Array(
    await blob
      .slice(0, START_BYTES)
      .arrayBuffer()
      .catch(() => new ArrayBuffer(0)),
  );
  // Text in UTF-16 has zero bytes too, but never three in a row.
  const zeroRun = start.some((byte, at) => byte === 0 && start[at + 1] === 0 && start[at + 2] === 0);
  return zeroRun || /^(image\/(?!svg)|audio\/|video\/(?!mp2t|vnd)|application\/pdf)/.test(blob.type);
}

/** Whether most of the files are of use only to a command. */
export async function holdNoRecords(files: PickedFile[]): Promise<boolean> {
  const verdicts = await Promise.all(visibleFiles(files).slice(0, FILES_MAX).map(isOpaque));
  return verdicts.filter(Boolean).length > verdicts.length / 2;
}
