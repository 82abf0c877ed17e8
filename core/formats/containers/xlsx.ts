import { UserError } from '../../errors.ts';
import { groupIntoFiles } from '../import/file-parts.ts';
import type { SourceFile } from '../import/source.ts';
import type { FileStream, ReadOptions } from '../types.ts';
import { spool, type ImportWorkspace } from '../import/workspace.ts';
import { tooManyCells } from './workbook/cells.ts';

export async function* convertWorkbook(
  { name, source }: SourceFile,
  readOptions: ReadOptions,
  workspace: ImportWorkspace,
): AsyncGenerator<FileStream, void> {
  if ((await source.peek(2)).toString('latin1') !== 'PK') {
    throw new UserError(
      'old-workbook',
      `${name} is an old Excel file or has a password. Save it as a plain .xlsx or as CSV.`,
      { file: name },
    );
  }
  await using copy = await spool(name, source, workspace);
  const { sheet: wantedSheet, headerLine, columns } = readOptions;
  const headerRow = headerLine === undefined ? columns && 'none' : headerLine - 1;
  const request = { kind: 'workbook', name, path: copy.path, wantedSheet, headerRow } as const;
  yield* groupIntoFiles(workspace.converter.convert(request, tooManyCells(name)));
}
