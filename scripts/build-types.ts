// Declarations for `labreduce` and `labreduce/client`, so that editors can check jobs and scripts.
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';

await promisify(execFile)(process.execPath, [
  'node_modules/typescript/bin/tsc',
  '-p',
  'scripts/tsconfig.types.json',
]);
