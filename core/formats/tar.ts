import { pipeline, Readable, type Duplex } from 'node:stream';
import { extract } from 'tar-stream';
import { UserError } from '../errors.ts';
import { isLitter } from './litter.ts';
import { containedName } from './names.ts';
import type { SourceFile } from './source.ts';
import type { FileStream } from './types.ts';

export async function* readTar({ name, source }: SourceFile): AsyncGenerator<FileStream, void> {
  const entries = extract();
  pipeline(Readable.from(source), entries as unknown as Duplex, () => {});
  for await (const entry of entries) {
    const { type, name: path } = entry.header;
    if (isLitter(path)) entry.resume();
    else if (type === 'file' || type === 'contiguous-file') {
      yield { name: `${name}/${containedName(path)}`, bytes: entry as AsyncIterable<Uint8Array> };
    } else if (type === 'link' || !type) {
      throw new UserError(
        'unreadable-entry',
        `${name} holds ${path} as a hard link or a sparse file. Unpack it first.`,
      );
    } else entry.resume();
  }
}
