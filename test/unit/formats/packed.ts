import { buffer } from 'node:stream/consumers';
import { crc32, deflateRawSync } from 'node:zlib';
import { pack } from 'tar-stream';

export function tarOf(files) {
  const archive = pack();
  for (const [name, content] of Object.entries<any>(files)) {
    if (content.type) archive.entry({ name, ...content });
    else archive.entry({ name }, content);
  }
  archive.finalize();
  return buffer(archive as any);
}

/** Zip writers refuse the names that these tests need, so this lays the format out itself. */
export function zipOf(files) {
  const words = (...values) => Buffer.from(Uint32Array.from(values).buffer);
  const halves = (...values) => Buffer.from(Uint16Array.from(values).buffer);
  const local: Buffer[] = [];
  const central: Buffer[] = [];
  let offset = 0;
  for (const [path, content] of Object.entries<any>(files)) {
    const [name, data] = [Buffer.from(path), Buffer.from(content)];
    const packed = deflateRawSync(data);
    const shared = [
      halves(20, 0, 8, 0, 33),
      words(crc32(data), packed.length, data.length),
      halves(name.length, 0),
    ];
    local.push(Buffer.concat([words(0x04034b50), ...shared, name, packed]));
    central.push(
      Buffer.concat([words(0x02014b50), halves(20), ...shared, halves(0, 0, 0), words(0, offset), name]),
    );
    offset += local.at(-1)!.length;
  }
  const directory = Buffer.concat(central);
  const end = [
    words(0x06054b50),
    halves(0, 0, central.length, central.length),
    words(directory.length, offset),
    halves(0),
  ];
  return Buffer.concat([...local, directory, ...end]);
}

const MAIN = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"';
const OFFICE = 'http://schemas.openxmlformats.org/officeDocument/2006/relationships';

const escaped = (text) => text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('"', '&quot;');

const relations = (items) =>
  `<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">${items
    .map(([type, target], i) => `<Relationship Id="r${i}" Type="${OFFICE}/${type}" Target="${target}"/>`)
    .join('')}</Relationships>`;

/**
 * `{ sheet: content }`, which is rows, `{ rows, merges }`, `{ xml }` or `{ type }` for a sheet with no cells. A cell is
 * text, a number, a boolean, null, `{ days }` for a date, `{ number, format }` or `{ xml, type }`.
 * `settings` is XML for the workbook, and `strings` for its shared strings.
 */
export function workbookOf(sheets, { settings = '', strings = '' } = {}) {
  const formats: (string | number)[] = [0, 22];
  const styleOf = (format) => (formats.includes(format) ? formats.indexOf(format) : formats.push(format) - 1);
  const cell = (value, place) => {
    if (value === null) return '';
    if (typeof value === 'number') return `<c r="${place}"><v>${value}</v></c>`;
    if (typeof value === 'boolean') return `<c r="${place}" t="b"><v>${Number(value)}</v></c>`;
    if (value === '#DIV/0!') return `<c r="${place}" t="e"><f>1/0</f><v>${value}</v></c>`;
    if (typeof value === 'string')
      return `<c r="${place}" t="inlineStr"><is><t>${escaped(value)}</t></is></c>`;
    if (value.xml) return `<c r="${place}" t="${value.type ?? 'n'}">${value.xml}</c>`;
    return `<c r="${place}" s="${styleOf(value.format ?? 22)}"><v>${value.days ?? value.number}</v></c>`;
  };
  const row = (cells, y) =>
    `<row r="${y + 1}">${cells.map((value, x) => cell(value, `${'ABCDEFGHIJ'[x]}${y + 1}`)).join('')}</row>`;
  const sheetXml = ({ type = 'worksheet', rows = [], merges = [] as string[] }) =>
    `<${type} ${MAIN}><sheetData>${rows.map(row).join('')}</sheetData><mergeCells>${merges
      .map((range) => `<mergeCell ref="${range}"/>`)
      .join('')}</mergeCells></${type}>`;
  const contents = Object.values<any>(sheets).map((content) =>
    Array.isArray(content) ? { rows: content } : content,
  );
  const parts = contents.map((content, i) => [
    `xl/worksheets/sheet${i}.xml`,
    content.xml ?? sheetXml(content),
  ]);
  const idOf = (format, i) => (typeof format === 'number' ? format : 164 + i);
  const patterns = formats.map((format, i) =>
    typeof format === 'number'
      ? ''
      : `<numFmt numFmtId="${idOf(format, i)}" formatCode="${escaped(format)}"/>`,
  );
  return zipOf({
    '_rels/.rels': relations([['officeDocument', 'xl/workbook.xml']]),
    'xl/workbook.xml': `<workbook ${MAIN} xmlns:r="${OFFICE}">${settings}<sheets>${Object.keys(sheets)
      .map((name, i) => `<sheet name="${name}" sheetId="${i + 1}" r:id="r${i}"/>`)
      .join('')}</sheets></workbook>`,
    'xl/_rels/workbook.xml.rels': relations([
      ...contents.map(({ type = 'worksheet' }, i) => [type, `worksheets/sheet${i}.xml`]),
      ['styles', 'styles.xml'],
      ['sharedStrings', '/xl/sharedStrings.xml'],
    ]),
    'xl/styles.xml': `<styleSheet ${MAIN}><numFmts>${patterns.join('')}</numFmts><cellXfs>${formats
      .map((format, i) => `<xf numFmtId="${idOf(format, i)}"/>`)
      .join('')}</cellXfs></styleSheet>`,
    'xl/sharedStrings.xml': `<sst ${MAIN}>${strings}</sst>`,
    ...Object.fromEntries(parts),
  });
}
