import { readdirSync } from 'node:fs';
import { basename } from 'node:path';
import { expect, test } from 'vitest';
import { BUILTIN_PARAMS } from '../../../core/job/builtins/tables/declarations.ts';
import { TABLE_BUILTINS } from '../../../core/job/table-builtins.ts';

test('every built-in declares its parameters', () => {
  const files = readdirSync('core/job/builtins').filter((name) => name.endsWith('.ts'));
  expect(Object.keys(BUILTIN_PARAMS).sort()).toEqual(
    [...files.map((name) => basename(name, '.ts')), ...TABLE_BUILTINS].sort(),
  );
});
