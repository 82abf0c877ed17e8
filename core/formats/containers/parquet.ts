import type { SourceFile } from '../import/source.ts';
import { spool, type ImportWorkspace } from '../import/workspace.ts';
import { rowGroupTooLarge } from '../typed/parquet-file.ts';

export async function* convertParquet(
  { name, source }: SourceFile,
  format: 'csv' | 'jsonl',
  workspace: ImportWorkspace,
): AsyncGenerator<Uint8Array, void> {
  await using copy = await spool(name, source, workspace);
  yield* workspace.converter.convert(
    { kind: 'parquet', name, path: copy.path, format },
    rowGroupTooLarge(name),
  );
}
