// Runs the code in the docs. A fence with `file=NAME` is saved under that name. In a `console` fence, each `$` command
// must print the lines after it, where `…` stands for any lines. With `console fails`, its message must hold them.
// A `console packages` fence fetches from a conda channel, so it runs only when LABREDUCE_SOLVE is set.
import { execFile } from 'node:child_process';
import { chmodSync, readFileSync, symlinkSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { compileSources } from '../../../core/job/compile.ts';
import { findProgram } from '../../../core/worker/languages/programs.ts';
import { LAUNCHER, Room } from '../../support/nodes.ts';

const PROJECT = join(import.meta.dirname, '../../..');
const PAGES = ['tutorial', 'jobs', 'formats', 'builtins', 'sql', 'python', 'streaming', 'each', 'export'].map(
  (name) => `docs/${name}.md`,
);

const squeezed = (text: string) =>
  text
    .replaceAll(/^\ufeff|\r/g, '')
    .replaceAll(/[ \t]+/g, ' ')
    .replaceAll(/ $/gm, '');

function expectOutput(actual: string, expected: string, command: string) {
  const pattern = squeezed(expected)
    .split(/^…\n/m)
    .map((part) => RegExp.escape(part))
    .join('(?:.*\n)*');
  if (!new RegExp(`^${pattern}$`).test(squeezed(actual))) expect.soft(actual, command).toBe(expected);
}

test.skipIf(process.platform === 'win32' || !findProgram('python3')).each([...PAGES, 'examples/README.md'])(
  'the code in %s does what the page says (needs sh and python3)',
  async (page) => {
    await using room = new Room();
    const [pc] = await room.cluster(1, { args: ['--allow-programs', '--slots', '1'] });
    using node = await pc.connect();
    symlinkSync(join(PROJECT, 'examples'), room.path('examples'));
    chmodSync(room.write('.bin/labreduce', `#!/bin/sh\nexec node "${LAUNCHER}" "$@"`), 0o755);
    const PATH = [room.path('.bin'), dirname(process.execPath), process.env.PATH].join(delimiter);
    const options = { cwd: room.folder, env: { ...process.env, PATH, LABREDUCE_HOME: pc.home } };
    const sh = (command) =>
      new Promise<any>((resolve) =>
        execFile('sh', ['-c', command], options, (error, stdout, stderr) =>
          resolve({ error, stdout, stderr }),
        ),
      );

    let checked = 0;
    for (const [, info, body] of readFileSync(join(PROJECT, page), 'utf8').matchAll(
      /^```(.*)\n([^]*?)^```$/gm,
    )) {
      const file = /\bfile=(\S+)/.exec(info)?.[1];
      if (file) room.write(file, body);
      else if (info === 'ts' && body.includes('export default')) {
        await node.call('describe', {
          program: await compileSources([{ name: 'job.ts', text: body }]),
          params: {},
        });
        checked++;
      }
      if (!info.startsWith('console')) continue;
      if (info === 'console packages' && !process.env.LABREDUCE_SOLVE) continue;
      for (const [, command, expected] of body.matchAll(/^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)/gm)) {
        const { error, stdout, stderr } = await sh(command);
        expect(Boolean(error), `${command}\n${stderr}`).toBe(info === 'console fails');
        if (!error) expectOutput(stdout, expected, command);
        else
          for (const line of expected.split('\n'))
            expect.soft(squeezed(stderr), command).toContain(squeezed(line).replace('…', ''));
        checked++;
      }
    }
    expect(checked).toBeGreaterThan(0);
  },
  600_000,
);
