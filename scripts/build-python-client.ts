// Packs clients/python as a wheel. pip installs a wheel with no network, and Python imports one as it is.
import { createHash } from 'node:crypto';
import { globSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename } from 'node:path';
import { zipSync } from 'fflate';
import { VERSION } from '../core/installed.ts';
import { WHEEL } from '../main/cli/commands/python-client.ts';

const INFO = `labreduce-${VERSION}.dist-info`;
const METADATA = `Metadata-Version: 2.1
Name: labreduce
Version: ${VERSION}
Summary: Stores data and runs jobs and Python calls on a LabReduce cluster
Requires-Python: >=3.10
`;
const TAGS = `Wheel-Version: 1.0
Generator: labreduce
Root-Is-Purelib: true
Tag: py3-none-any
`;

const sources = globSync('clients/python/labreduce/*.{py,typed}').sort();
const files: Record<string, Buffer> = {
  ...Object.fromEntries(sources.map((path) => [`labreduce/${basename(path)}`, readFileSync(path)])),
  // Values cross to the client just as they cross to a Python job.
  'labreduce/_values.py': readFileSync('core/job/python/labreduce_values.py'),
  [`${INFO}/METADATA`]: Buffer.from(METADATA),
  [`${INFO}/WHEEL`]: Buffer.from(TAGS),
};
const record = Object.entries(files).map(
  ([name, bytes]) =>
    `${name},sha256=${createHash('sha256').update(bytes).digest('base64url')},${bytes.length}\n`,
);
files[`${INFO}/RECORD`] = Buffer.from(`${record.join('')}${INFO}/RECORD,,\n`);

for (const old of globSync('dist/*.whl')) rmSync(old);
writeFileSync(WHEEL, zipSync(files));
