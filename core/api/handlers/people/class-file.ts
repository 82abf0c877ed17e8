// A class list's file as text, by way of the readers that import any other file.
import { isUtf8 } from 'node:buffer';
import { mkdtempDisposable } from 'node:fs/promises';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { UserError } from '../../../errors.ts';
import { importFiles, storedFiles } from '../../../formats/index.ts';
import type { OpenChunk, ReadOptions } from '../../../formats/types.ts';
import { CLASS_LIST_BYTES_MAX } from '../../contract/people-calls.ts';
import type { NodeServices } from '../../server/services.ts';

export async function textOfClassList(
  services: NodeServices,
  { name, bytes }: { name: string; bytes: Buffer },
  reading: Pick<ReadOptions, 'encoding' | 'sheet'>,
  signal: AbortSignal,
): Promise<string> {
  const notAList = (): UserError =>
    new UserError(
      'not-a-class-list',
      `${name} is not one table of at most 4 MB. Save the list alone, as CSV or .xlsx.`,
      { file: name },
    );
  if (bytes.length > CLASS_LIST_BYTES_MAX) throw notAList();
  await using folder = await mkdtempDisposable(join(services.scratchFolder, 'import-'));
  const paths = new Map<string, string>();
  let readBytes = 0;
  const contents = await importFiles(Readable.from([{ name, bytes: Readable.from([bytes]), last: true }]), {
    // With the first line as its header, a workbook keeps all of its rows.
    reading: { ...reading, format: 'lines', headerLine: 1 },
    folder: folder.path,
    freeBytes: () => services.freeBytes(),
    signal,
    async onChunk(chunk) {
      if ((readBytes += chunk.bytes) > CLASS_LIST_BYTES_MAX) throw notAList();
      paths.set(chunk.id, chunk.path);
    },
  });
  if (contents.files > 1) throw notAList();
  const open: OpenChunk = async (id) => ({ path: paths.get(id)!, [Symbol.dispose]() {} });
  for await (const file of storedFiles(contents, open, signal)) {
    const text = await buffer(file.bytes);
    if (isUtf8(text)) return new TextDecoder().decode(text);
  }
  throw notAList();
}
