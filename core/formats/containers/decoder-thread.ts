// The other end of decoder.ts. Its decoders pull their input and push their output, and cannot pause between the two,
// so this thread sleeps until the node has answered each of its messages.
import { fileURLToPath } from 'node:url';
import { parentPort, receiveMessageOnPort, workerData } from 'node:worker_threads';
import { PackedInput } from './packed-input.ts';

export const ENTRY = fileURLToPath(import.meta.url);

export type Packing = 'bzip2' | 'xz';
export type Message = 'read' | 'done' | { piece: Uint8Array } | { fault: string };
/** The next bytes after a 'read'. Null at the end of the file, and after a piece. */
export type Reply = Uint8Array | null;
export interface ThreadData {
  /** Set to 1 once a reply has been posted. */
  decoderReplied: Int32Array;
}

function serve({ decoderReplied }: ThreadData): void {
  const port = parentPort!;
  const tell = (message: Message): void => port.postMessage(message);
  const ask = (message: Message): Reply => {
    tell(message);
    while (Atomics.exchange(decoderReplied, 0, 0) === 0) Atomics.wait(decoderReplied, 0, 0);
    return receiveMessageOnPort(port)!.message as Reply;
  };
  async function decode(packing: Packing): Promise<void> {
    const { decodeAll } = packing === 'xz' ? await import('./xz.ts') : await import('./bzip2.ts');
    await decodeAll(new PackedInput(() => ask('read')), (piece) => void ask({ piece }));
  }
  port.on('message', (packing: Packing) => {
    decode(packing).then(
      () => tell('done'),
      (error: Error) => tell({ fault: error.message }),
    );
  });
}

if ((workerData as Partial<ThreadData> | null)?.decoderReplied) serve(workerData as ThreadData);
