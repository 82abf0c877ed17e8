import { isUtf8 } from 'node:buffer';
import type { Program } from '../types.ts';
import { interpreterOf, type ShippedFile } from './commands.ts';
import type { StreamingJob } from './types.ts';

const isScript = (file: ShippedFile): boolean => interpreterOf(file) !== undefined && isUtf8(file.bytes);

/** Windows editors add a byte order mark and carriage returns, with which a `#!` line or a shell script fails. */
function asUnixScript(file: ShippedFile): ShippedFile {
  if (!isScript(file)) return file;
  return { ...file, bytes: Buffer.from(new TextDecoder().decode(file.bytes).replaceAll('\r\n', '\n')) };
}

/** The files as they travel in a program, and the scripts among them as people are shown them. */
export function packFiles(given: ShippedFile[]): Pick<StreamingJob, 'files'> & Pick<Program, 'sources'> {
  const files = given.map(asUnixScript);
  return {
    files: files.map(({ name, bytes }) => ({ name, base64: bytes.toString('base64') })),
    sources: files.filter(isScript).map(({ name, bytes }) => ({ name, text: bytes.toString() })),
  };
}

export const shippedSources = (sources: Program['sources']): ShippedFile[] =>
  sources.map(({ name, text }) => ({ name, path: name, bytes: Buffer.from(text) }));
