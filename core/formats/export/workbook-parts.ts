// The small parts of a workbook, which list its sheets and styles (ECMA-376).

export const XML_START = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n';
export const SPREADSHEET = 'http://schemas.openxmlformats.org/spreadsheetml/2006/main';
const PACKAGE = 'http://schemas.openxmlformats.org/package/2006';
const RELATIONSHIPS = 'http://schemas.openxmlformats.org/officeDocument/2006/relationships';

/** A cell names its style by its place here. Formats from 164 on are the workbook's own. */
const STYLES = {
  general: { format: 0 },
  // In this format, `007` and `=1+1` stay text even when somebody edits the cell.
  text: { format: 49 },
  header: { format: 49, bold: true },
  digits: { format: 1 },
  day: { format: 164, code: 'yyyy\\-mm\\-dd' },
  second: { format: 165, code: 'yyyy\\-mm\\-dd\\ hh:mm:ss' },
  millisecond: { format: 166, code: 'yyyy\\-mm\\-dd\\ hh:mm:ss.000' },
};

export const STYLE = Object.fromEntries(Object.keys(STYLES).map((name, index) => [name, index])) as Record<
  keyof typeof STYLES,
  number
>;

const list = (tag: string, items: string[]): string =>
  `<${tag} count="${items.length}">${items.join('')}</${tag}>`;

function styleSheet(): string {
  const styles: { format: number; code?: string; bold?: boolean }[] = Object.values(STYLES);
  const codes = styles.flatMap(({ format, code }) =>
    code ? [`<numFmt numFmtId="${format}" formatCode="${code}"/>`] : [],
  );
  const fonts = ['', '<b/>'].map((weight) => `<font>${weight}<sz val="11"/><name val="Calibri"/></font>`);
  // Excel expects these two, whether or not they are used.
  const fills = ['none', 'gray125'].map((type) => `<fill><patternFill patternType="${type}"/></fill>`);
  const formats = styles.map(
    ({ format, bold = false }) =>
      `<xf numFmtId="${format}" fontId="${Number(bold)}" fillId="0" borderId="0" xfId="0" applyNumberFormat="1" applyFont="1"/>`,
  );
  const lists = [
    list('numFmts', codes),
    list('fonts', fonts),
    list('fills', fills),
    list('borders', ['<border><left/><right/><top/><bottom/><diagonal/></border>']),
    list('cellStyleXfs', ['<xf numFmtId="0" fontId="0" fillId="0" borderId="0"/>']),
    list('cellXfs', formats),
    list('cellStyles', ['<cellStyle name="Normal" xfId="0" builtinId="0"/>']),
  ];
  return `<styleSheet xmlns="${SPREADSHEET}">${lists.join('')}</styleSheet>`;
}

type Part = [path: string, type: string];

function contentTypes(parts: Part[]): string {
  const overrides = parts.map(
    ([path, type]) =>
      `<Override PartName="/${path}" ContentType="application/vnd.openxmlformats-officedocument.spreadsheetml.${type}+xml"/>`,
  );
  const defaults =
    '<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>' +
    '<Default Extension="xml" ContentType="application/xml"/>';
  return `<Types xmlns="${PACKAGE}/content-types">${defaults}${overrides.join('')}</Types>`;
}

function relationships(parts: Part[], from = ''): string {
  const links = parts.map(
    ([path, type], index) =>
      `<Relationship Id="rId${index + 1}" Type="${RELATIONSHIPS}/${type}" Target="${path.slice(from.length)}"/>`,
  );
  return `<Relationships xmlns="${PACKAGE}/relationships">${links.join('')}</Relationships>`;
}

/** Everything but the sheets themselves, whose paths start with `xl/`. */
export function workbookParts(sheetPaths: string[]): [path: string, xml: string][] {
  const [workbook, styles] = ['xl/workbook.xml', 'xl/styles.xml'];
  const parts: Part[] = [...sheetPaths.map((path): Part => [path, 'worksheet']), [styles, 'styles']];
  const sheets = sheetPaths.map(
    (_, at) => `<sheet name="Sheet${at + 1}" sheetId="${at + 1}" r:id="rId${at + 1}"/>`,
  );
  return Object.entries({
    '[Content_Types].xml': contentTypes([[workbook, 'sheet.main'], ...parts]),
    '_rels/.rels': relationships([[workbook, 'officeDocument']]),
    [workbook]: `<workbook xmlns="${SPREADSHEET}" xmlns:r="${RELATIONSHIPS}"><bookViews><workbookView/></bookViews><sheets>${sheets.join('')}</sheets></workbook>`,
    'xl/_rels/workbook.xml.rels': relationships(parts, 'xl/'),
    [styles]: styleSheet(),
  }).map(([path, xml]) => [path, XML_START + xml]);
}
