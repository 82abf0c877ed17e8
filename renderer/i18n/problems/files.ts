import type { Wordings } from './wording.ts';

/** Files that cannot be read as they were given. */
export const files: Wordings = {
  'bad-encoding': {
    en: '{file}, line {line}: this is not text, or it is in another encoding.',
    zh: '{file} 第 {line} 行不是文本，或使用了其他编码。',
    field: 'encoding',
    advice: {
      en: 'Choose the file’s own: often GB18030 for Chinese, and Windows-1252 for Western European text.',
      zh: '请选择文件实际的编码，中文文件通常是 GB18030。',
    },
  },
  'bad-encoding/binary': {
    en: '{file} is not text, unless it is UTF-16.',
    zh: '{file} 不是文本（除非它是 UTF-16 编码）。',
    field: 'encoding',
  },
  'unknown-encoding': {
    en: 'There is no encoding called “{encoding}”.',
    zh: '没有名为“{encoding}”的编码。',
    field: 'encoding',
  },
  'bad-json': {
    en: '{file}, line {line}: this is not valid JSON, or the file was cut short.',
    zh: '{file} 第 {line} 行不是有效的 JSON，或文件不完整。',
    field: 'format',
    advice: { en: 'Correct the file, or read it as lines of text.', zh: '请改正文件，或按文本行读取。' },
  },
  'unclosed-quote': {
    en: '{file}, line {line}: a quote opens in this row and is never closed.',
    zh: '{file} 第 {line} 行有一个引号没有闭合。',
    field: 'quotes',
    advice: {
      en: 'Close it, or say here that quote marks are plain text.',
      zh: '请补上引号，或在此把引号设为普通字符。',
    },
  },
  'record-too-long': {
    en: '{file}, line {line}: this record is too long to read in one piece.',
    zh: '{file} 第 {line} 行的记录太长，无法一次读取。',
    field: 'format',
    advice: { en: 'Choose a way of reading that divides it.', zh: '请选择能把它拆开的读取方式。' },
  },
  'partial-record': {
    en: 'The length of {file} is not a whole number of records.',
    zh: '{file} 的长度不是记录长度的整数倍。',
    field: 'recordBytes',
    advice: { en: 'Check this length.', zh: '请检查这个长度。' },
  },
  'needs-record-bytes': {
    en: 'Fixed-length records need the length of a record.',
    zh: '定长记录需要指定每条记录的长度。',
    field: 'recordBytes',
  },
  'header-unclear': {
    en: 'It is not clear which line of {file} holds the column names.',
    zh: '无法确定 {file} 的哪一行是表头。',
    field: 'headerLine',
    advice: { en: 'Give its number here.', zh: '请在此填写行号。' },
  },
  'bad-separator': {
    en: 'A separator cannot hold a quote mark or a line end.',
    zh: '分隔符不能含有引号或换行。',
    field: 'separator',
  },
  'no-such-column': {
    en: '{file} has no column “{column}”.<< Its columns are {columns}.>>',
    zh: '{file} 中没有“{column}”这一列。<<现有的列：{columns}。>>',
  },
  'too-many-columns': {
    en: '{file} has more than {limit} columns.',
    zh: '{file} 的列数超过了 {limit}。',
    field: 'format',
    advice: { en: 'Read it as lines of text or as JSON records.', zh: '请按文本行或 JSON 记录读取。' },
  },
  'several-sheets': {
    en: '{file} has several sheets: {sheets}.',
    zh: '{file} 有多个工作表：{sheets}。',
    field: 'sheet',
    advice: { en: 'Name one here, or * for all.', zh: '请在此填写其中一个的名称，或填 * 表示全部。' },
  },
  'no-such-sheet': {
    en: '{file} has no sheet “{sheet}”. Its sheets are {sheets}.',
    zh: '{file} 中没有工作表“{sheet}”。现有的工作表：{sheets}。',
    field: 'sheet',
  },
  'sheet-no-cells': {
    en: 'The sheet “{sheet}” of {file} is a chart or the like, and has no cells. Use the sheet that holds the data.',
    zh: '{file} 的工作表“{sheet}”是图表之类的内容，没有单元格。请改用存放数据的工作表。',
    field: 'sheet',
  },
  'merged-number': {
    en: '{file}, sheet “{sheet}”, row {line}: {value} is merged over several rows, and could be an amount or a label. Unmerge such cells, or end the column’s name with “id” if they are labels.',
    zh: '{file} 的工作表“{sheet}”第 {line} 行：{value} 跨多行合并，无法确定是数量还是标签。请取消合并；如果是标签，也可以让列名以“编号”结尾。',
  },
  'unsaved-formulas': {
    en: '{file} has formulas with no saved result in the sheet “{sheet}”: {cells}. Open it in a spreadsheet, such as Excel or LibreOffice, and save it.',
    zh: '{file} 的工作表“{sheet}”中有公式没有保存计算结果：{cells}。请用 Excel 或 WPS 等电子表格软件打开并保存。',
  },
  'unsaved-formulas/zeros': {
    en: '{file} has formulas with 0 in place of a saved result in the sheet “{sheet}”: {cells}. Open it in a spreadsheet, recalculate it (Ctrl+Shift+F9 in LibreOffice) and save it.',
    zh: '{file} 的工作表“{sheet}”中有公式没有保存计算结果，只用 0 占位：{cells}。请用 Excel 或 WPS 等电子表格软件打开，重新计算后保存。',
  },
  'old-workbook': {
    en: '{file} is an old Excel file or has a password. Save it as a plain .xlsx or as CSV.',
    zh: '{file} 是旧版 Excel 文件，或设有密码。请另存为普通的 .xlsx 或 CSV。',
  },
  'workbook-too-large': {
    en: '{file} has too many cells, or a stray one far from the rest. Save its table as CSV.',
    zh: '{file} 的单元格太多，或有个别单元格远离表格。请把表格另存为 CSV。',
  },
  'too-many-schemas': {
    en: 'These Parquet files have over {limit} different sets of columns. Store them as several datasets.',
    zh: '这些 Parquet 文件有超过 {limit} 种不同的列组合。请分成多个数据集存入。',
  },
  'row-group-too-large': {
    en: '{file} has a row group that is too large to read. Write it with smaller groups.',
    zh: '{file} 中有一个行组太大，无法读取。请用较小的行组重新写出。',
  },
  'damaged-file': {
    en: '{file} is damaged, cut short or of a kind that cannot be read. Copy or save it again.',
    zh: '{file} 已损坏、不完整，或是无法读取的类型。请重新复制或保存。',
  },
  'unreadable-entry/link': {
    en: '{file} holds a hard link or a sparse file. Unpack it first.',
    zh: '{file} 中含有硬链接或稀疏文件，请先解压。',
  },
  'unreadable-entry/password': {
    en: '{file} has a password. Unpack it first.',
    zh: '{file} 设有密码，请先解压。',
  },
  'nested-too-deep': {
    en: '{file} is packed too many times over. Unpack it first.',
    zh: '{file} 的压缩层数太多，请先解压。',
  },
  'problem-files': {
    en: 'Some files cannot be read. Say in the list what to do with each.',
    zh: '有些文件无法读取。请在列表中逐个选择处理方式。',
  },
  'all-excluded': {
    en: 'Every file is left out, so there is nothing to read.',
    zh: '所有文件都被排除了，没有可读取的数据。',
  },
  'only-litter': {
    en: 'There is nothing to read here but hidden files and what systems leave behind. To read such a file, add it by itself.',
    zh: '这里只有隐藏文件或系统留下的文件。若要读取这类文件，请单独添加。',
  },
  'too-many-files': {
    en: 'A dataset holds at most {limit} files. Store these as several.',
    zh: '一个数据集最多容纳 {limit} 个文件，请分成几个数据集存入。',
  },
  'name-too-long': {
    en: 'The name of {file} is too long. Rename it.',
    zh: '{file} 的名称太长，请重命名。',
  },
  'import-no-room': {
    en: 'Storing {file} would leave this PC too little free space, so nothing was stored. Free some space and try again. A compressed file needs room for all that it expands to.',
    zh: '存入 {file} 会使本机剩余空间不足，因此未存入任何内容。请腾出空间后重试。压缩文件需要解压后大小的空间。',
  },
  'bad-record': {
    en: 'A record cannot be read.',
    zh: '有一条记录无法读取。',
    field: 'skipBadRecords',
  },
  'bad-record/totals': {
    en: 'This row looks like a total of the others. Remove it from the file.',
    zh: '这一行像是其他行的合计，请从文件中删除。',
    field: 'skipBadRecords',
    advice: { en: 'Or leave such rows out.', zh: '也可以跳过这类行。' },
  },
  'bad-record/backslash': {
    en: 'This row has a backslash before a quote, which the first rows did not.',
    zh: '这一行的引号前有反斜杠，而最前面的行没有。',
    field: 'quotes',
    advice: { en: 'Choose how the file writes quotes.', zh: '请选择文件书写引号的方式。' },
  },
  'bad-record/currency': {
    en: '“{cell}” in the column “{column}” is in {currency}, and others are in {usual}. Convert them to one currency.',
    zh: '“{column}”列中的“{cell}”以 {currency} 计，而其他的以 {usual} 计。请换算成同一种货币。',
    field: 'currencies',
    advice: { en: 'Or let them be mixed.', zh: '也可以允许混用。' },
  },
  subtotals: {
    en: '{file} has rows that add up those above them, as on line {lines}, and is too large for them all to be found. Delete such rows.',
    zh: '{file} 中有小计行（如第 {lines} 行），但文件太大，无法全部找出。请删除这些行。',
    advice: { en: 'Or read them as data.', zh: '也可以把它们当作数据读取。' },
  },
  'column-unclear/cells': {
    en: 'In the column “{column}”, some cells are of another kind than the rest, such as “{cell}” in {file}, line {line}. Correct or empty them.',
    zh: '“{column}”列中有些单元格与其余的类型不同，如 {file} 第 {line} 行的“{cell}”。请改正或清空它们。',
  },
  'column-unclear/type': {
    en: '“{cell}” in {file}, line {line}, does not fit the type chosen for the column “{column}”. Correct the cell, or choose another type.',
    zh: '{file} 第 {line} 行的“{cell}”不符合为“{column}”列选择的类型。请改正该单元格，或另选类型。',
  },
  'column-unclear/number': {
    en: '“{cell}” in the column “{column}” could be a decimal or thousands.',
    zh: '“{column}”列中的“{cell}”可能是小数，也可能带千位分隔符。',
    field: 'decimal',
    advice: { en: 'Say here how the file writes its numbers.', zh: '请在此选择文件中数字的写法。' },
  },
  'column-unclear/currency': {
    en: 'The column “{column}” mixes currencies: {currencies}. Convert them to one currency.',
    zh: '“{column}”列混用了多种货币：{currencies}。请换算成同一种货币。',
    field: 'currencies',
    advice: { en: 'Or let them be mixed.', zh: '也可以允许混用。' },
  },
  'column-unclear/zone': {
    en: 'The time zone of “{cell}” in {file}, line {line}, is unknown or has several meanings. Write it as an offset, such as +08:00.',
    zh: '{file} 第 {line} 行“{cell}”的时区未知或有多种含义。请写成偏移量，如 +08:00。',
  },
  'column-unclear/order': {
    en: 'The dates in the column “{column}” do not all have their day and month in the same order, as “{cell}” in {file}, line {line}, shows.',
    zh: '“{column}”列中日期的日、月顺序不一致，见 {file} 第 {line} 行的“{cell}”。',
  },
  'column-unclear/date': {
    en: '“{cell}” in the column “{column}” could have its day or its month first. Choose the order of dates.',
    zh: '“{column}”列中的“{cell}”可能日在前，也可能月在前。请选择日期顺序。',
  },
  'no-column-to-type': {
    en: 'A type was chosen for the column “{column}”, which no input has. The columns are {columns}.',
    zh: '为“{column}”列选择了类型，但没有任何输入包含这一列。现有的列：{columns}。',
  },
  'not-a-table': {
    en: 'This data is whole files or bytes, and cannot be read as a table.',
    zh: '这份数据是完整文件或字节，无法作为表格读取。',
  },
  'typing-job': {
    en: 'This job read a table’s types for a query. Run that query again instead.',
    zh: '此作业是为某个查询读取表的类型。请改为重新运行该查询。',
  },
  'typing-cancelled': {
    en: 'The job that was reading this table’s types was cancelled.',
    zh: '读取此表类型的作业已被取消。',
  },
  'bad-record/width': {
    en: 'The cells of this row number {cells}, but the header has {width}. Correct the row.',
    zh: '这一行有 {cells} 个单元格，而表头有 {width} 个。请改正这一行。',
    field: 'skipBadRecords',
    advice: { en: 'Or leave such rows out.', zh: '也可以跳过这类行。' },
  },
  'bad-record/number': {
    en: '“{cell}” in the column “{column}” cannot be read as a number.',
    zh: '“{column}”列中的“{cell}”无法读作数字。',
    field: 'decimal',
    advice: {
      en: 'Say here how the file writes its numbers, or correct the cell.',
      zh: '请在此选择文件中数字的写法，或改正该单元格。',
    },
  },
  'bad-record/cell': {
    en: '“{cell}” in the column “{column}” is not what the job expects there. Correct the cell or empty it.',
    zh: '“{column}”列中的“{cell}”不是作业需要的类型。请改正或清空该单元格。',
    field: 'skipBadRecords',
    advice: { en: 'Or leave such rows out.', zh: '也可以跳过这类行。' },
  },
  'bad-record/json': {
    en: 'This record is not valid JSON. Correct it.',
    zh: '这条记录不是有效的 JSON，请改正。',
    field: 'skipBadRecords',
    advice: { en: 'Or leave such records out.', zh: '也可以跳过这类记录。' },
  },
};
