// A conda channel of tiny packages in a folder, so that tests solve and install for real with no network.
import { execFileSync } from 'node:child_process';
import { hash } from 'node:crypto';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import which from 'which';
import { thisPlatform } from '../../core/job/environments/platform.ts';

/** For `test.skipIf(!MICROMAMBA)`. The packages' programs are shell scripts. */
export const MICROMAMBA = process.platform === 'win32' ? null : which.sync('micromamba', { nothrow: true });

export interface TinyPackage {
  name: string;
  version?: string;
  depends?: string[];
  platform?: string;
  files: Record<string, string | Buffer>;
}

/** Returns the variables under which a solver sees this channel alone. */
export function buildChannel(folder: string, packages: TinyPackage[]): NodeJS.ProcessEnv {
  const platforms = new Set([thisPlatform(), ...packages.flatMap(({ platform }) => platform ?? [])]);
  const installers = [...platforms].map((platform) => ({
    name: 'micromamba',
    platform,
    files: { 'bin/micromamba': platform === thisPlatform() ? readFileSync(MICROMAMBA!) : 'for another PC' },
  }));
  const indexes = new Map(
    [...platforms, 'noarch'].map((platform) => [platform, {} as Record<string, object>]),
  );
  for (const platform of indexes.keys()) mkdirSync(join(folder, platform), { recursive: true });
  for (const each of [...installers, ...packages] as TinyPackage[]) {
    const { name, version = '1.0', depends = [], platform = thisPlatform(), files } = each;
    const index = { name, version, depends, build: '0', build_number: 0, subdir: platform };
    const paths = Object.entries(files).map(([_path, content]) => ({
      _path,
      path_type: 'hardlink',
      sha256: hash('sha256', content),
      size_in_bytes: Buffer.byteLength(content),
    }));
    const info = {
      'info/index.json': JSON.stringify(index),
      'info/paths.json': JSON.stringify({ paths, paths_version: 1 }),
    };
    const source = join(folder, 'sources', platform, `${name}-${version}`);
    for (const [path, content] of Object.entries({ ...files, ...info })) {
      mkdirSync(dirname(join(source, path)), { recursive: true });
      writeFileSync(join(source, path), content, { mode: 0o755 });
    }
    const file = `${name}-${version}-0.conda`;
    const archive = join(folder, platform, file);
    execFileSync(MICROMAMBA!, ['package', 'compress', source, archive, '--compression-level', '1']);
    const bytes = readFileSync(archive);
    indexes.get(platform)![file] = {
      ...index,
      size: bytes.length,
      sha256: hash('sha256', bytes),
      md5: hash('md5', bytes),
    };
  }
  for (const [subdir, listed] of indexes) {
    const repodata = { info: { subdir }, packages: {}, 'packages.conda': listed };
    writeFileSync(join(folder, subdir, 'repodata.json'), JSON.stringify(repodata));
  }
  return {
    CONDA_CHANNELS: pathToFileURL(folder).href,
    MAMBA_ROOT_PREFIX: join(folder, 'root'),
    MAMBA_NO_RC: 'true',
  };
}

/** A package whose one program, `name`, prints `text` for each line of its input. */
export const printing = (name: string, text: string, more: Partial<TinyPackage> = {}): TinyPackage => ({
  name,
  ...more,
  files: { [`bin/${name}`]: `#!/bin/sh\nwhile read line; do echo "${text}"; done\n`, ...more.files },
});
