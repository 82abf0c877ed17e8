// Expands gzip, zstd, tar and zip, one inside another, into plain files.
import type { Duplex } from 'node:stream';
import { createGunzip, createZstdDecompress } from 'node:zlib';
import { UserError } from '../errors.ts';
import { explained } from './damage.ts';
import { extensionOf } from './names.ts';
import { Source, type SourceFile } from './source.ts';
import type { FileStream, Reading } from './types.ts';
import type { Workspace } from './workspace.ts';

const NESTING_MAX = 6;

type Expand = (file: SourceFile, reading: Reading, workspace: Workspace) => AsyncIterable<FileStream>;

const CONTAINERS: { magic: RegExp; extensions: string[]; byNameOnly?: true; expand: Expand }[] = [
  { magic: /^1f8b08/, extensions: ['gz', 'gzip', 'tgz'], expand: decompressWith(createGunzip) },
  {
    magic: /^(?:28b52ffd|5.2a4d18)/,
    extensions: ['zst', 'zstd', 'tzst'],
    expand: decompressWith(createZstdDecompress),
  },
  { magic: /^.{514}7573746172(?:00|2020)/, extensions: ['tar'], expand: tarEntries },
  // Workbooks and documents are zip files too.
  { magic: /^504b(?:0304|0506)/, extensions: ['zip', ''], byNameOnly: true, expand: zipEntries },
];

/** Read each file to its end before asking for the next. */
export async function* unpack(
  { name, bytes }: FileStream,
  reading: Reading,
  workspace: Workspace,
  depth = 0,
): AsyncGenerator<SourceFile, void> {
  using source = new Source(bytes);
  const start = (await source.peek(264)).toString('hex');
  const keepsBytes = reading.format === 'files' || reading.format === 'binary';
  const container = CONTAINERS.find(
    ({ magic, extensions, byNameOnly }) =>
      magic.test(start) && (!(keepsBytes || byNameOnly) || extensions.includes(extensionOf(name))),
  );
  if (!container) {
    yield { name, source };
    return;
  }
  if (depth === NESTING_MAX) {
    throw new UserError(
      'nested-too-deep',
      `${name} is packed more than ${NESTING_MAX} times over. Unpack it first.`,
    );
  }
  const file = { name, source };
  for await (const entry of explained(container.expand(file, reading, workspace), file)) {
    workspace.signal.throwIfAborted();
    yield* unpack({ name: entry.name, bytes: explained(entry.bytes, file) }, reading, workspace, depth + 1);
  }
}

function decompressWith(
  create: (options: { chunkSize: number }) => Duplex & { bytesWritten: number },
): Expand {
  async function* decompress(source: Source): AsyncGenerator<Buffer, void> {
    const stream = create({ chunkSize: 256 * 1024 });
    // zlib stops without an error at anything after a whole stream. Only padding may be left out.
    let position = 0;
    let dataBytes = 0;
    const feeding = (async () => {
      for await (const data of source) {
        const last = data.findLastIndex((byte) => byte !== 0);
        if (last >= 0) dataBytes = position + last + 1;
        const stopped = stream.destroyed || stream.bytesWritten < position;
        position += data.length;
        if (stream.errored) return;
        if (!stopped) await new Promise((resolve) => stream.write(data, resolve));
      }
      stream.end();
    })();
    feeding.catch((error: Error) => stream.destroy(error));
    yield* stream as AsyncIterable<Buffer>;
    await feeding;
    if (stream.bytesWritten < dataBytes) throw new Error('other data follows the compressed data');
  }
  return async function* ({ name, source }) {
    const plainName = name.replace(/(?<=[^/])\.(t?)(?:gz|gzip|zstd?)$/i, (_, tar) => (tar ? '.tar' : ''));
    yield { name: plainName, bytes: decompress(source) };
  };
}

async function* tarEntries(file: SourceFile): AsyncGenerator<FileStream, void> {
  const { readTar } = await import('./tar.ts');
  yield* readTar(file);
}

async function* zipEntries(
  ...[file, reading, workspace]: Parameters<Expand>
): AsyncGenerator<FileStream, void> {
  const { readZip } = await import('./zip.ts');
  yield* readZip(file, reading, workspace);
}
