// oxlint-disable-next-line typescript/triple-slash-reference -- Every project that reaches this file needs them.
/// <reference path="./saxen.d.ts" />
import { StringDecoder } from 'node:string_decoder';
import { Parser } from 'saxen';

export type Attributes = Record<string, string | undefined>;

/** Elements come without their namespace prefix. Attributes' values are still escaped. */
export interface XmlReader {
  open(element: string, attributes: () => Attributes): void;
  close?(element: string): void;
  text?(text: string): void;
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
  const decoder = new StringDecoder();
  let rest = '';
  for await (const data of bytes) {
    const xml = decoder.write(data);
    // saxen misreads a tag that is cut inside a value with a ">" in it, so it gets whole tags only.
    const lastTag = xml.lastIndexOf('<');
    if (lastTag >= 0) parser.write(rest + xml.slice(0, lastTag));
    rest = lastTag >= 0 ? xml.slice(lastTag) : rest + xml;
  }
  parser.write(rest).end();
}
