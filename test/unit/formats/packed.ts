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

/** `{ sheet: rows }`. A cell is text, a number, a boolean, null, or `{ days }` for a date. */
export function workbookOf(sheets) {
  const main = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"';
  const office = 'http://schemas.openxmlformats.org/officeDocument/2006/relationships';
  const relations = (items) =>
    `<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">${items
      .map(([type, target], i) => `<Relationship Id="r${i}" Type="${office}/${type}" Target="${target}"/>`)
      .join('')}</Relationships>`;
  const cell = (value, place) => {
    if (value === null) return '';
    if (typeof value === 'number') return `<c r="${place}"><v>${value}</v></c>`;
    if (typeof value === 'boolean') return `<c r="${place}" t="b"><v>${Number(value)}</v></c>`;
    if (value === '#DIV/0!') return `<c r="${place}" t="e"><f>1/0</f><v>${value}</v></c>`;
    if (typeof value === 'object') return `<c r="${place}" s="1"><v>${value.days}</v></c>`;
    return `<c r="${place}" t="inlineStr"><is><t>${value.replaceAll('&', '&amp;')}</t></is></c>`;
  };
  const row = (cells, y) =>
    `<row r="${y + 1}">${cells.map((value, x) => cell(value, `${'ABCDEFGHIJ'[x]}${y + 1}`)).join('')}</row>`;
  const names = Object.keys(sheets);
  return zipOf({
    '_rels/.rels': relations([['officeDocument', 'xl/workbook.xml']]),
    'xl/workbook.xml': `<workbook ${main} xmlns:r="${office}"><sheets>${names
      .map((name, i) => `<sheet name="${name}" sheetId="${i + 1}" r:id="r${i}"/>`)
      .join('')}</sheets></workbook>`,
    'xl/_rels/workbook.xml.rels': relations([
      ...names.map((_, i) => ['worksheet', `worksheets/sheet${i}.xml`]),
      ['styles', 'styles.xml'],
    ]),
    'xl/styles.xml': `<styleSheet ${main}><cellXfs><xf numFmtId="0"/><xf numFmtId="22"/></cellXfs></styleSheet>`,
    ...Object.fromEntries(
      names.map((name, i) => [
        `xl/worksheets/sheet${i}.xml`,
        `<worksheet ${main}><sheetData>${sheets[name].map(row).join('')}</sheetData></worksheet>`,
      ]),
    ),
  });
}
