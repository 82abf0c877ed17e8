// Reads a sheet's cells where they are written as Excel and most libraries write them. A pattern vouches for the
// form of each, so its parts can then be taken by position, with nothing made but the strings that are kept. Pure.
import { columnOf } from './cells.ts';
import { unescapeXml } from './xml.ts';

export const CELL_START = '<c r="';
const NEXT_ROW = '</row><row r="';
const [VALUE_END, INLINE_END] = ['</v></c>', '</t></is></c>'];
const [SLASH, LETTER_F, LETTER_S, LETTER_T, LETTER_V] = Buffer.from('/fstv');

const PLAIN = new RegExp(
  String.raw`${CELL_START}[A-Z]+\d+"(?: s="\d+")?(?: t="\w+")?(?:/>|>(?:<f>[^<]*</f>|<f t="shared" si="\d+"/>)?` +
    String.raw`(?:<v>[^<>]*${VALUE_END}|<is><t(?: xml:space="preserve")?>[^<>]*${INLINE_END}))` +
    String.raw`|${NEXT_ROW}\d+"(?: [\w:]+="[^"<]*")*>`,
  'y',
);

export interface CellTaker {
  takeRow(row: number): void;
  takeCell(
    column: number,
    stored: string,
    type: string | undefined,
    style: string | undefined,
    isFormula: boolean,
  ): void;
}

/** Returns where it stopped. */
export function takePlainCells(xml: string, from: number, taker: CellTaker): number {
  let at = (PLAIN.lastIndex = from);
  for (; PLAIN.test(xml); at = PLAIN.lastIndex) {
    const end = PLAIN.lastIndex;
    if (xml.charCodeAt(at + 1) === SLASH) {
      const start = at + NEXT_ROW.length;
      taker.takeRow(Number(xml.slice(start, pastQuote(xml, start) - 1)) - 1);
      continue;
    }
    let next = pastQuote(xml, at + CELL_START.length);
    let style: string | undefined;
    let type: string | undefined;
    // Each is a space, a letter, an equals sign and a quoted value.
    if (xml.charCodeAt(next + 1) === LETTER_S)
      style = xml.slice(next + 4, (next = pastQuote(xml, next + 4)) - 1);
    if (xml.charCodeAt(next + 1) === LETTER_T)
      type = xml.slice(next + 4, (next = pastQuote(xml, next + 4)) - 1);
    let stored = '';
    if (xml.charCodeAt(next) !== SLASH) {
      const isValue = xml.charCodeAt(end - VALUE_END.length + 2) === LETTER_V;
      const textEnd = end - (isValue ? VALUE_END : INLINE_END).length;
      stored = textBefore(xml, textEnd);
    }
    const isFormula = next + 2 < end && xml.charCodeAt(next + 2) === LETTER_F;
    taker.takeCell(columnOf(xml, at + CELL_START.length), stored, type, style, isFormula);
  }
  return at;
}

const [QUOTE, AMPERSAND, TAG_END] = Buffer.from('"&>');

function pastQuote(xml: string, from: number): number {
  let at = from;
  while (xml.charCodeAt(at++) !== QUOTE);
  return at;
}

function textBefore(xml: string, end: number): string {
  let start = end;
  let isEscaped = false;
  for (let code; (code = xml.charCodeAt(start - 1)) !== TAG_END; start--) isEscaped ||= code === AMPERSAND;
  return isEscaped ? unescapeXml(xml.slice(start, end)) : xml.slice(start, end);
}
