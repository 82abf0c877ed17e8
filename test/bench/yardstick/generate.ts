// The yardstick's input files. The same size and seed give the same bytes.
import { closeSync, mkdirSync, openSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

/** The size of the vocabulary, and how steeply frequency falls with rank, are about those of English novels. */
const VOCABULARY_WORDS = 22_000;
const ZIPF_EXPONENT = 1.12;
const ZIPF_OFFSET = 3;
const LETTERS = 'eeeeeettttaaaaooooiiinnnssshhhrrrddlluucmwfgypbvkjxqz';
const ALPHANUMERIC = 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789';
const FOREIGN = ['naïve', 'Zürich', 'señor', 'данные', '集群', '分布式'];

class Chance {
  #state: number;

  constructor(seed: number) {
    this.#state = Math.imul(seed, 0x9e3779b1) | 1;
  }

  random() {
    this.#state ^= this.#state << 13;
    this.#state ^= this.#state >>> 17;
    this.#state ^= this.#state << 5;
    return (this.#state >>> 0) / 2 ** 32;
  }

  below = (n: number) => Math.floor(this.random() * n);
  pick = (list: ArrayLike<string>) => list[this.below(list.length)];
  skewed = (n: number) => Math.floor(n ** this.random()) - 1;
  spell = (length: number, letters: string) => {
    let text = '';
    while (text.length < length) text += this.pick(letters);
    return text;
  };
}

/** Distinct words, the commonest and shortest first, and a text that has each as often as prose would. */
function language({ spell, below }: Chance) {
  const words = new Set<string>();
  while (words.size < VOCABULARY_WORDS) {
    words.add(
      spell(1 + Math.floor(Math.log(words.size + 2) * 0.45) + below(words.size < 100 ? 4 : 6), LETTERS),
    );
  }
  const vocabulary = [...words];
  const times = (rank: number) =>
    Math.ceil((VOCABULARY_WORDS / 2 / (rank + ZIPF_OFFSET)) ** ZIPF_EXPONENT * 3.5);
  return { vocabulary, prose: vocabulary.flatMap((word, rank) => Array<string>(times(rank)).fill(word)) };
}

function makers(chance: Chance, bytes: number) {
  const { below, pick, skewed, spell } = chance;
  const { vocabulary, prose } = language(chance);
  // Through a Buffer, so that each is one flat string and quick to copy.
  const fillers = Array.from({ length: 65_536 }, () => Buffer.from(spell(19, ALPHANUMERIC)).toString());
  const cities = Array.from({ length: 2000 }, (_, n) => `${pick(vocabulary)}-${n}`);
  const users = Math.ceil(bytes / 500 / 1000) * 1000;
  const padded = (n: number, length: number) => String(n).padStart(length, '0');
  const day = () => `2026-${padded(1 + below(12), 2)}-${padded(1 + below(28), 2)}`;
  const note = () => (below(10) === 0 ? `"${pick(prose)}, ${pick(prose)}"` : pick(prose));
  // A long tail of rare words, and a little non-ASCII text.
  const word = () => {
    const roll = chance.random();
    if (roll < 0.0005) return pick(FOREIGN);
    return roll < 0.03 ? vocabulary[skewed(vocabulary.length)] + vocabulary[skewed(500)] : pick(prose);
  };
  return {
    'text.txt': { line: () => Array.from({ length: 6 + below(14) }, word).join(' ') },
    // 100-byte records with a random 10-byte key, the shape that the MapReduce paper greps and sorts.
    'records.txt': {
      line: (row: number) =>
        `${spell(10, ALPHANUMERIC)} ${padded(row, 11)} ${pick(fillers)}${pick(fillers)}${pick(fillers)}${pick(fillers)}`,
    },
    'orders.csv': {
      header: 'order_id,user_id,day,city,product,quantity,cents,note\n',
      line: (row: number) =>
        `o${row},u${below(users)},${day()},${cities[skewed(2000)]},${pick(vocabulary)},${1 + below(9)},${below(100_000)},${note()}`,
    },
    'users.csv': {
      header: 'user_id,name,country\n',
      rows: users,
      line: (row: number) => `u${row},${pick(vocabulary)} ${pick(vocabulary)},c${skewed(200)}`,
    },
  };
}

export function generate(folder: string, name: string, megabytes: number, seed: number): void {
  const size = megabytes * 1e6;
  const { header = '', rows, line } = makers(new Chance(seed), size)[name];
  mkdirSync(folder, { recursive: true });
  const file = openSync(join(folder, name), 'w');
  writeFileSync(file, header);
  for (let row = 0, bytes = 0; rows === undefined ? bytes < size : row < rows;) {
    let block = '';
    for (const end = row + 1000; row < end; row++) block += `${line(row)}\n`;
    writeFileSync(file, block);
    bytes += Buffer.byteLength(block);
  }
  closeSync(file);
}
