import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { Room, until, type Pc } from '../../support/nodes.ts';
import { hasPython, python, wheel } from './python.ts';

const CASES = join(import.meta.dirname, 'client_cases.py');

describe.skipIf(process.platform === 'win32' || !hasPython())('the Python client (needs python3)', () => {
  let room: Room;
  let pc: Pc;
  beforeAll(async () => {
    room = new Room();
    [pc] = await room.cluster(1, { args: ['--slots', '2'] });
  });
  afterAll(() => room[Symbol.asyncDispose]());

  test('stores files, runs jobs and reads results', async () => {
    await python(pc, [CASES, 'Jobs']);
    using node = await pc.connect();
    const endless = async () => (await node.call('jobs', {})).find((job) => job.name.startsWith('endless'));
    await until('the interrupted job to end', async () => (await endless())?.state !== 'running');
    expect((await endless())?.state).toBe('cancelled');
  });

  test('runs queries', async () => {
    await python(pc, [CASES, 'Queries']);
  });

  test.skipIf(!hasPython('pandas'))('keeps the values and types of DataFrames (needs pandas)', async () => {
    await python(pc, [CASES, 'Frames']);
  });

  test.skipIf(!hasPython('pip'))('installs offline, and works with no node running (needs pip)', async () => {
    await python(pc, ['-m', 'pip', 'install', '--no-index', '--target', 'installed', wheel()], '');
    room.write('line.txt', 'to be to');
    const script = "import labreduce; print(dict(labreduce.connect().run('wordcount', 'line.txt')))";
    const printed = await python(room.pc('alone'), ['-c', script], room.path('installed'));
    expect(printed).toBe("{'be': 1, 'to': 2}\n");
  });
});
