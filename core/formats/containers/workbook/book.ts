// Finds a workbook's sheets in its zip file, and reads what they share.
import { posix } from 'node:path';
import { UserError } from '../../../errors.ts';
import { entryBytes, type openZip } from '../zip.ts';
import { numberWriter, type NumberWriter } from './shown.ts';
import { readXml, unescapeControls, unescapeXml, type Attributes, type XmlReader } from './xml.ts';

/** A workbook's cells are all held in memory. */
const XML_BYTES_MAX = 400 * 2 ** 20;

type ReadPart = (path: string, reader: XmlReader) => Promise<void>;

export interface Book {
  /** A chart, a dialog or a sheet of macros has no `path`. */
  sheets: { name: string; path: string | undefined }[];
  strings: string[];
  /** By a cell's style. */
  numberWriters: NumberWriter[];
  /** Whether the program that wrote it asks for every formula to be worked out on opening. */
  wantsCalculation: boolean;
  readPart: ReadPart;
}

interface Relation {
  id: string | undefined;
  type: string;
  path: string;
}

export async function openBook(file: string, archive: Awaited<ReturnType<typeof openZip>>): Promise<Book> {
  const key = (path: string): string => path.replaceAll('\\', '/').replace(/^\//, '').toLowerCase();
  const parts = new Map(archive.entries.map((entry) => [key(entry.fileNameRaw.toString()), entry]));
  let xmlBytes = 0;
  const readPart: ReadPart = async (path, reader) => {
    const entry = parts.get(key(path));
    if (!entry) throw new Error(`it has no ${path}`);
    xmlBytes += entry.uncompressedSize;
    if (xmlBytes > XML_BYTES_MAX) {
      const message = `${file} expands to over ${XML_BYTES_MAX / 2 ** 20} MB. Save it as CSV.`;
      throw new UserError('workbook-too-large', message, { file });
    }
    await readXml(entryBytes(archive.zip, entry), reader);
  };
  // Some programs name a part that they leave out.
  const pathOf = (relations: Relation[], wanted: string): string | undefined =>
    relations.find(({ type, path }) => type === wanted && parts.has(key(path)))?.path;

  const outer = parts.has('_rels/.rels') ? await readRelations(readPart, '') : [];
  const main = pathOf(outer, 'officeDocument') ?? 'xl/workbook.xml';
  const relations = await readRelations(readPart, main);
  const { sheets, from1904, wantsCalculation } = await readMain(readPart, main, relations);
  const [strings, styles] = [pathOf(relations, 'sharedStrings'), pathOf(relations, 'styles')];
  return {
    sheets,
    strings: strings ? await readStrings(readPart, strings) : [],
    numberWriters: styles ? await readStyles(readPart, styles, from1904) : [],
    wantsCalculation,
    readPart,
  };
}

async function readRelations(readPart: ReadPart, owner: string): Promise<Relation[]> {
  const { dir, base } = posix.parse(owner);
  const relations: Relation[] = [];
  await readPart(posix.join(dir, '_rels', `${base}.rels`), {
    open(element, attributes) {
      if (element !== 'Relationship') return;
      const { Id, Type = '', Target = '' } = attributes();
      const target = unescapeXml(Target);
      const path = target.startsWith('/') ? target : posix.join(dir, target);
      relations.push({ id: Id, type: posix.basename(Type), path });
    },
  });
  return relations;
}

async function readMain(
  readPart: ReadPart,
  path: string,
  relations: Relation[],
): Promise<Pick<Book, 'sheets' | 'wantsCalculation'> & { from1904: boolean }> {
  const isOn = (value: string | undefined): boolean => value === '1' || value === 'true';
  const found = { sheets: [] as Book['sheets'], from1904: false, wantsCalculation: false };
  const addSheet = (attributes: Attributes): void => {
    const id = Object.entries(attributes).find(([name]) => name.endsWith(':id'))?.[1];
    // A module of macros is listed with no part.
    if (!id) return;
    const name = unescapeControls(unescapeXml(attributes.name ?? ''));
    const relation = relations.find((each) => each.id === id);
    if (!relation) throw new Error(`its sheet "${name}" is missing`);
    found.sheets.push({ name, path: relation.type === 'worksheet' ? relation.path : undefined });
  };
  await readPart(path, {
    open(element, attributes) {
      if (element === 'sheet') addSheet(attributes());
      else if (element === 'workbookPr') found.from1904 ||= isOn(attributes().date1904);
      else if (element === 'calcPr') found.wantsCalculation = isOn(attributes().fullCalcOnLoad);
    },
  });
  if (found.sheets.length === 0) throw new Error('it has no sheets');
  return found;
}

async function readStrings(readPart: ReadPart, path: string): Promise<string[]> {
  const strings: string[] = [];
  let string = '';
  let inText = false;
  // Japanese text comes with its pronunciation, which is no part of it.
  let inPhonetics = false;
  const plain = /<si><t(?: xml:space="preserve")?>([^<]*)<\/t><\/si>/y;
  const take = (xml: string, from: number): number => {
    let at = (plain.lastIndex = from);
    for (let match; (match = plain.exec(xml)); at = plain.lastIndex)
      strings.push(unescapeControls(unescapeXml(match[1]!)));
    return at;
  };
  await readPart(path, {
    shortcut: { start: '<si>', take },
    open(element) {
      if (element === 't') inText = !inPhonetics;
      else if (element === 'rPh') inPhonetics = true;
      else if (element === 'si') string = '';
    },
    text(text) {
      if (inText) string += text;
    },
    close(element) {
      inText = false;
      if (element === 'rPh') inPhonetics = false;
      else if (element === 'si') strings.push(unescapeControls(string));
    },
  });
  return strings;
}

async function readStyles(readPart: ReadPart, path: string, from1904: boolean): Promise<NumberWriter[]> {
  const patterns = new Map<number, string>();
  const formatIds: number[] = [];
  // The same elements occur in other lists, for named styles and conditional formats.
  let list: string | undefined;
  await readPart(path, {
    open(element, attributes) {
      if (element === 'numFmts' || element === 'cellXfs') list = element;
      else if (element === 'xf' && list === 'cellXfs') formatIds.push(Number(attributes().numFmtId ?? 0));
      else if (element === 'numFmt' && list === 'numFmts')
        patterns.set(Number(attributes().numFmtId), unescapeXml(attributes().formatCode ?? ''));
    },
    close(element) {
      if (element === list) list = undefined;
    },
  });
  const writers = new Map(
    [...new Set(formatIds)].map((id) => [id, numberWriter(id, patterns.get(id), from1904)]),
  );
  return formatIds.map((id) => writers.get(id)!);
}
