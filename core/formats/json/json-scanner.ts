import { RecordParser } from './record-parser.ts';
import { countLineEnds, LineScanner, Scanner, type SpanKind } from '../records/scanner.ts';

const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const OPEN_BRACE = 0x7b;
const CLOSE_BRACE = 0x7d;
const OPEN_BRACKET = 0x5b;
const CLOSE_BRACKET = 0x5d;

const GAP = /[ \t\r\n,]+/y;
const SCALAR = /[^][^ \t\r\n,\]]*/y;

export class JsonLineScanner extends LineScanner {
  readonly #parser = new RecordParser();

  protected override scan(): SpanKind {
    super.scan();
    return this.source.charCodeAt(this.start) === OPEN_BRACE || /[^ \t]/.test(this.text()) ? 'record' : 'gap';
  }

  override value(): unknown {
    return this.#parser.parse(this.text());
  }
}

/** JSON values with any space or commas between them. It only matches brackets: `value` checks the rest. */
export class JsonValueScanner extends Scanner {
  readonly #parser = new RecordParser();

  protected scan(): SpanKind {
    const span = this.#findEnd();
    this.after = this.end;
    this.nextLine += countLineEnds(this.text());
    return span;
  }

  value(): unknown {
    return this.#parser.parse(this.text());
  }

  #findEnd(): SpanKind {
    const first = this.source.charCodeAt(this.start);
    if (first === OPEN_BRACE || first === OPEN_BRACKET || first === QUOTE) return this.#findClose();
    if (first === CLOSE_BRACKET) {
      this.end = this.start + 1;
      return 'array-end';
    }
    if (this.#match(GAP)) return 'gap';
    this.#match(SCALAR);
    return 'record';
  }

  #match(pattern: RegExp): boolean {
    pattern.lastIndex = this.start;
    const matched = pattern.test(this.source);
    this.end = pattern.lastIndex;
    return matched;
  }

  #findClose(): SpanKind {
    const { source } = this;
    let depth = 0;
    for (let at = this.start; at < source.length; at++) {
      const code = source.charCodeAt(at);
      if (code === QUOTE) {
        for (at++; at < source.length && source.charCodeAt(at) !== QUOTE; at++) {
          if (source.charCodeAt(at) === BACKSLASH) at++;
        }
        if (at >= source.length) break;
      } else if (code === OPEN_BRACE || code === OPEN_BRACKET) depth++;
      else if (code === CLOSE_BRACE || code === CLOSE_BRACKET) depth--;
      if (depth === 0) {
        this.end = at + 1;
        return 'record';
      }
    }
    this.end = source.length;
    return 'unclosed';
  }
}
