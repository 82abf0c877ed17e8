// Many jobs emit their line whole, as a key or as a value. Copying its bytes costs a third of encoding it again.
import { recordsOf, type Block, type Cursor } from '../../formats/records/records.ts';
import { LineScanner } from '../../formats/records/scanner.ts';
import { Bytes, knownText } from '../codec/bytes.ts';

/** Lines that tell the encoder where their bytes are. */
class CopiedLines implements Cursor {
  readonly #lines: LineScanner;
  readonly #bytes: Bytes;

  constructor(lines: LineScanner, bytes: Bytes) {
    this.#lines = lines;
    this.#bytes = bytes;
  }

  get line(): number {
    return this.#lines.line;
  }

  next(): boolean {
    return this.#lines.next();
  }

  value(): string {
    knownText.bytes = this.#bytes;
    knownText.start = this.#lines.start;
    knownText.end = this.#lines.end;
    return (knownText.text = this.#lines.text());
  }

  text(): string {
    return this.#lines.text();
  }
}

/** Each cursor that it opens ends the one before. */
export function lineOpener(): (block: Block) => Cursor {
  const bytes = new Bytes();
  return (block) => {
    const lines = recordsOf(block);
    const indexesAreOffsets = lines instanceof LineScanner && lines.source.length === block.bytes.length;
    if (!indexesAreOffsets || block.layout.format !== 'lines') return lines;
    knownText.text = '';
    bytes.length = 0;
    bytes.append(block.bytes);
    return new CopiedLines(lines, bytes);
  };
}
