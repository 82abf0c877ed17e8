// 30 people sign in, and then each submits a job at once. All must get right results, and none may wait more than
// twice the median. Usage: node test/bench/room/class.ts [PCS] [LINES]
import assert from 'node:assert/strict';
import { Connection } from '../../../core/api/client/connection.ts';
import type { PeopleAnswers } from '../../../core/api/contract/people-calls.ts';
import { readAddress } from '../../../main/address.ts';
import { Room, type Pc } from '../../support/nodes.ts';

const PEOPLE = 30;
const [pcCount = 3, lines = 200_000] = process.argv.slice(2).map(Number);

/** Each person's job differs, so no result can be mistaken for another's. */
const sourceFor = (modulus: number) => `export default {
  map(line, emit) { emit(Number(line) % ${modulus}, Number(line)); },
  reduce(key, values, emit) { let sum = 0; for (const value of values) sum += value; emit(key, sum); },
};`;

function expected(modulus: number): string[] {
  const sums = Array<number>(modulus).fill(0);
  for (let number = 0; number < lines; number++) sums[number % modulus]! += number;
  return sums.map((sum, key) => `${key}\t${sum}`).sort();
}

/** Everybody uses one OS account, as a class often does. */
function connect(pc: Pc, session?: string): Connection {
  const { port, token } = readAddress(pc.home)!;
  return new Connection(port, { token, userName: 'student', secret: 'shared', session });
}

await using room = new Room();
const pcs = await room.cluster(pcCount, { args: ['--slots', '2'] });
const names = Array.from({ length: PEOPLE }, (_, index) => `student${index}`);
const codes = (await pcs[0].cli('people', 'add', ...names, '--group', 'class')).trim().split('\n');
const numbers = room.write(
  'numbers.txt',
  Array.from({ length: lines }, (_, number) => `${number}\n`).join(''),
);
await pcs[0].cli('put', numbers, '--as', 'numbers', '--share', 'class', '--chunk-size', '256KB');

let start = performance.now();
const seconds = () => (performance.now() - start) / 1000;
const people = await Promise.all(
  codes.map(async (line, index) => {
    const [name, code] = line.split('\t');
    // Half of the class sits at one PC, which must earn them neither more nor less.
    const pc = pcs[index % 2 === 0 ? 0 : index % pcCount]!;
    using account = connect(pc);
    const input = { name, code, newPassphrase: `passphrase ${index}` };
    return connect(pc, (await account.post<PeopleAnswers['login']>('login', input)).session);
  }),
);
console.log(`${PEOPLE} first sign-ins at once: ${seconds().toFixed(1)} s`);

start = performance.now();
const results = await Promise.all(
  people.map(async (person, index) => {
    using node = person;
    const program = await node.call('compile', { sources: [{ name: 'hw1.js', text: sourceFor(index + 2) }] });
    const inputs = [{ name: '', dataset: 'numbers' }];
    const { id } = await node.call('submit', { program, inputs, options: {}, resultName: 'hw1' });
    const submitted = seconds();
    await Array.fromAsync(node.lines('follow', { options: { id } }));
    const rows = await Array.fromAsync(node.lines('download', { options: { dataset: 'hw1' } }));
    return { rows, submitted, wait: seconds() };
  }),
);
for (const [index, { rows }] of results.entries()) assert.deepEqual(rows.sort(), expected(index + 2));
const waits = results.map(({ wait }) => wait).sort((a, b) => a - b);
const [median, longest] = [(waits[PEOPLE / 2 - 1]! + waits[PEOPLE / 2]!) / 2, waits.at(-1)!];
console.log(`All submitted after ${Math.max(...results.map(({ submitted }) => submitted)).toFixed(1)} s`);
console.log(
  `${PEOPLE} right results on ${pcCount} PCs. Waits: shortest ${waits[0]!.toFixed(1)} s, median ${median.toFixed(1)} s, ` +
    `longest ${longest.toFixed(1)} s, which is ${(longest / median).toFixed(2)} times the median`,
);
assert.ok(longest <= 2 * median, 'Somebody waited more than twice the median.');
