// One-time codes and passphrases, and their slow salted hashes.
import { randomBytes, randomInt, scrypt, timingSafeEqual } from 'node:crypto';
import pLimit from 'p-limit';

/** No letter that is read as another, or as a digit. */
const CODE_LETTERS = 'ABCDEFGHJKMNPQRSTUVWXYZ23456789';
/** The binary logarithm of scrypt's N. A code's 59 random bits need less, and a class list makes thousands. */
const COSTS = { passphrase: 15, code: 11 };
type Kind = keyof typeof COSTS;

/** scrypt runs on the four threads that also serve the disk, so it leaves two of them free. */
const inTurn = pLimit(2);

export function newCode(): string {
  const letter = (): string => CODE_LETTERS[randomInt(CODE_LETTERS.length)]!;
  return Array.from({ length: 3 }, () => Array.from({ length: 4 }, letter).join('')).join('-');
}

function stretch(kind: Kind, secret: string, salt: string, cost: number): Promise<Buffer> {
  const typed = secret.normalize('NFKC');
  const plain = kind === 'code' ? typed.toUpperCase().replaceAll(/[\s\p{Pd}]/gu, '') : typed;
  return inTurn(
    () =>
      new Promise<Buffer>((resolve, reject) =>
        scrypt(plain, salt, 32, { N: 2 ** cost, maxmem: 2 ** 28 }, (error, key) =>
          error ? reject(error) : resolve(key),
        ),
      ),
  );
}

export async function hashSecret(kind: Kind, secret: string): Promise<string> {
  const salt = randomBytes(16).toString('hex');
  const key = await stretch(kind, secret, salt, COSTS[kind]);
  return ['scrypt', COSTS[kind], salt, key.toString('hex')].join('$');
}

/** Takes as long with no hash, so that the time does not tell which names exist. */
export async function matches(kind: Kind, secret: string, hash: string | undefined): Promise<boolean> {
  const [, cost = COSTS[kind], salt = '', key] =
    /^scrypt\$(1\d)\$(\w+)\$([\da-f]{64})$/.exec(hash ?? '') ?? [];
  const found = await stretch(kind, secret, salt, Number(cost));
  return key !== undefined && timingSafeEqual(found, Buffer.from(key, 'hex'));
}
