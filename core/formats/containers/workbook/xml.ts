// oxlint-disable-next-line typescript/triple-slash-reference -- Every project that reaches this file needs them.
/// <reference path="./saxen.d.ts" />
import { Parser } from 'saxen';

export type Attributes = Record<string, string | undefined>;

/** Elements come without their namespace prefix. Attributes' values are still escaped. */
export interface XmlReader {
  open(element: string, attributes: () => Attributes): void;
  close?(element: string): void;
  text?(text: string): void;
  /** The parser is slow, so a reader may take the plainest of its elements straight from the text. */
  shortcut?: {
    /** How such an element starts. */
    start: string;
    /** Takes any number from `at` on, closing as many tags as it opens. Returns where it stopped. */
    take(xml: string, at: number): number;
  };
}

const ENTITIES: Record<string, string> = { amp: '&', lt: '<', gt: '>', quot: '"', apos: "'" };

/** saxen's own version garbles characters beyond U+FFFF. */
export function unescapeXml(text: string): string {
  if (!text.includes('&')) return text;
  return text.replace(
    /&(?:#(\d+|x[\da-fA-F]+)|(amp|lt|gt|quot|apos));/g,
    (_, code?: string, name?: string) => (name ? ENTITIES[name]! : String.fromCodePoint(Number(`0${code}`))),
  );
}

/** A workbook writes what XML cannot hold, such as a carriage return, as `_x000D_`. */
export function unescapeControls(text: string): string {
  if (!text.includes('_x')) return text;
  return text.replace(/_x([\da-fA-F]{4})_/g, (_, code: string) => String.fromCharCode(parseInt(code, 16)));
}

const unprefixed = (name: string): string => (name.length < 3 ? name : name.slice(name.indexOf(':') + 1));

export async function readXml(bytes: AsyncIterable<Buffer>, reader: XmlReader): Promise<void> {
  const parser = new Parser()
    .on('openTag', (name, attributes) => reader.open(unprefixed(name), attributes))
    .on('closeTag', (name) => reader.close?.(unprefixed(name)))
    .on('text', (text) => reader.text?.(unescapeXml(text)))
    .on('cdata', (text) => reader.text?.(text));
  let { shortcut } = reader;
  const write = (xml: string): void => {
    // What looks like an element may be none inside a comment, a CDATA section or an instruction.
    if ((xml.includes('!') || xml.includes('?')) && /<!|<\?(?!xml )/.test(xml)) shortcut = undefined;
    if (!shortcut) return void parser.write(xml);
    for (let at = shortcut.take(xml, 0); at < xml.length;) {
      const found = xml.indexOf(shortcut.start, at + 1);
      const next = found < 0 ? xml.length : found;
      parser.write(xml.slice(at, next));
      at = shortcut.take(xml, next);
    }
  };
  let held: Buffer[] = [];
  for await (const data of bytes) {
    // saxen misreads a tag that is cut inside a value with a ">" in it, so it gets whole tags only.
    const lastTag = data.lastIndexOf('<');
    if (lastTag < 0) held.push(data);
    else {
      // Joined as bytes, since a joined string is slow to look through.
      write(Buffer.concat([...held, data.subarray(0, lastTag)]).toString());
      held = [data.subarray(lastTag)];
    }
  }
  parser.write(Buffer.concat(held).toString()).end();
}
