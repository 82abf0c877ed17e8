import { globSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { Connection } from '../../../core/api/client/connection.ts';
import { readAddress } from '../../../main/address.ts';
import { listFiles } from '../../../main/client/files.ts';
import { upload } from '../../../main/client/submit.ts';
import { Room, until, type Pc } from '../../support/nodes.ts';

const room = new Room();
const accounts: Connection[] = [];
let pc: Pc;

const source = (each: number) =>
  `export default { map(line, emit) { emit(line, ${each}) }, combine: (a, b) => a + b }`;
const read = (path: string) => readFileSync(room.path(path), 'utf8');
const table = (folder: string) =>
  read(`${folder}/hand-ins.csv`)
    .trim()
    .split('\n')
    .map((line) => line.replace(/,\d{4}-\d\d-\d\d \d\d:\d\d:\d\d,/, ',WHEN,').replace(/,\d+\.\d,/, ',S,'));

function account(userName: string, session?: string): Connection {
  const { port, token } = readAddress(pc.home)!;
  accounts.push(new Connection(port, { token, userName, secret: `secret${accounts.length}`, session }));
  return accounts.at(-1)!;
}

async function store(node: Connection, name: string, text: string): Promise<string> {
  const files = await listFiles([room.write(`files/${name}.txt`, text)]);
  return (await upload(node, files, { name, reading: {} }, {})).dataset;
}

async function handIn(node: Connection, each: number, fileName = 'count.js'): Promise<void> {
  const inputs = [{ name: '', dataset: await store(node, 'words', 'tea\nmilk\ntea\n') }];
  const compiled = await node.call('compile', { sources: [{ name: 'count.js', text: source(each) }] });
  const program = { ...compiled, sources: [{ name: fileName, text: source(each) }] };
  const options = { params: { by: 'word' } };
  const { id } = await node.call('submit', { program, inputs, options, resultName: 'hw1' });
  await until('the job', async () => (await node.call('job', { id })).state === 'succeeded');
}

beforeAll(async () => {
  pc = await room.pc('pc').start();
  const codes = await pc.cli('people', 'add', 'Ann', 'Bob', 'Cy', 'Dee', '--group', 'class');
  const [ann, bob, cy] = await Promise.all(
    codes.split('\n', 3).map(async (line) => {
      const [name, code] = line.split('\t');
      const login = { name, code, newPassphrase: 'a long passphrase' };
      return account('lab', (await account('lab').post<{ session: string }>('login', login)).session);
    }),
  );
  await Promise.all([handIn(ann!, 1), handIn(bob!, 2, '../../../out.js')]);
  await store(cy!, 'hw1', 'milk\t1\r\ntea\t2');
  for (const name of ['../up', '../UP']) await store(account(name), 'hw1', 'tea\t2\nmilk\t1\n');
});

afterAll(async () => {
  for (const node of accounts) node[Symbol.dispose]();
  await room[Symbol.asyncDispose]();
});

test('each hand-in gets a folder of its own, and the table says whose is right and who is missing', async () => {
  room.write('right.txt', '\uFEFFmilk\t1\r\ntea\t2');
  const printed = await pc.cli('collect', 'hw1', '-o', 'a/in', '--expect', 'right.txt', '--group', 'class');
  const stored = 'a stored file rather than a result';
  expect(table('a/in')).toEqual([
    'who,when,seconds,equal,folder,note',
    `../up,WHEN,,no,_._up,${stored}; the same lines in another order`,
    `../UP,WHEN,,no,_._UP (2),${stored}; the same lines in another order`,
    'Ann,WHEN,S,yes,Ann,',
    'Bob,WHEN,S,no,Bob,',
    `Cy,WHEN,,yes,Cy,${stored}`,
    'Dee,,,,,not handed in',
  ]);
  expect(printed).toMatch(/^Ann .* yes +Ann$/m);
  expect(globSync(['a/*', 'a/**/*.js'], { cwd: room.folder }).sort()).toEqual([
    'a/in',
    'a/in/Ann/code/count.js',
    'a/in/Bob/code/__/__/__/out.js',
  ]);
  expect(read('a/in/Ann/code/count.js')).toBe(source(1));
  expect(JSON.parse(read('a/in/Ann/params.json'))).toEqual({ by: 'word' });
  expect(read('a/in/Bob/result.txt')).toBe('milk\t2\ntea\t4\n');
  expect(read('a/in/Cy/files/hw1.txt')).toBe('milk\t1\r\ntea\t2');
});

test.each(['csv.gz', 'json', 'xlsx', 'parquet'])('a result equals what -o writes as .%s', async (ending) => {
  await pc.cli('get', 'Ann/hw1', '-o', `right.${ending}`);
  await pc.cli('collect', 'hw1', '-o', ending, '--expect', `right.${ending}`);
  expect(table(ending).slice(3, 5)).toEqual(['Ann,WHEN,S,yes,Ann,', 'Bob,WHEN,S,no,Bob,']);
});

test("a stranger is shown no hand-in, and nobody's group", async () => {
  const stranger = account('eve');
  expect(await stranger.post('handIns', { name: 'hw1' })).toEqual({ handIns: [], missing: [] });
  await expect(stranger.post('handIns', { name: 'hw1', group: 'class' })).rejects.toMatchObject({
    code: 'not-your-group',
  });
});

test('a second collection keeps the marks, and goes on past a hand-in that cannot be saved', async () => {
  await pc.cli('collect', 'hw1', '-o', 'again');
  writeFileSync(room.path('again/Ann/code/count.js'), 'marked');
  for (const name of ['Bob/code', 'Bob/result.txt', 'Cy'])
    rmSync(room.path(`again/${name}`), { recursive: true });
  room.write('again/Bob/code', 'a file in the way');
  const ran = await pc.attempt('collect', 'hw1', '-o', 'again', '--expect', 'right.txt');
  expect([ran.code, ran.stderr]).toEqual([1, expect.stringContaining('1 hand-in could not be read')]);
  expect(table('again')[4]).toMatch(/^Bob,WHEN,S,no,Bob,"?not saved in full/);
  expect(read('again/Ann/code/count.js')).toBe('marked');
  expect(read('again/Bob/result.txt')).toBe('milk\t2\ntea\t4\n');
  expect(read('again/Cy/files/hw1.txt')).toContain('milk');
});
