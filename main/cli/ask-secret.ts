import { createInterface } from 'node:readline';
import { Writable } from 'node:stream';
import { UserError } from '../../core/errors.ts';
import { Interrupted } from './shared.ts';

export interface SecretReader extends Disposable {
  ask(what: string): Promise<string>;
}

/** Reads lines from a terminal without showing them, or else from standard input as it comes. */
export function openSecretReader(): SecretReader {
  const terminal = process.stdin.isTTY;
  const output = new Writable({ write: (_chunk, _encoding, done) => done() });
  const reader = createInterface({ input: process.stdin, output, terminal, historySize: 0 });
  const lines = reader[Symbol.asyncIterator]();
  reader.on('SIGINT', () => reader.close());
  return {
    async ask(what) {
      if (terminal) process.stderr.write(`${what}: `);
      const line = await lines.next();
      if (terminal) process.stderr.write('\n');
      if (!line.done) return line.value;
      if (terminal) throw new Interrupted('SIGINT');
      throw new UserError(
        'secret-missing',
        'Standard input ended too soon. Give the passphrase on one line, or at first the code and a new passphrase on two.',
      );
    },
    [Symbol.dispose]: () => reader.close(),
  };
}
