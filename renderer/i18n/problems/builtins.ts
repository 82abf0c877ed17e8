import type { Wordings } from './wording.ts';

/** The parameters and cells that a built-in job refuses. */
export const builtins: Wordings = {
  'unknown-job': {
    en: 'There is no built-in job called “{name}”.',
    zh: '没有名为“{name}”的内置作业。',
  },
  'bad-pattern': {
    en: '“{pattern}” is not a valid pattern. To find a sign such as [ or ( itself, put \\ before it.',
    zh: '“{pattern}”不是有效的正则表达式。要查找 [ 或 ( 等符号本身，请在前面加 \\。',
  },
  'pattern-unsupported': {
    en: 'A pattern for a table cannot use {part}. Write it without, or use two filters.',
    zh: '用于表格的正则表达式不能使用 {part}。请换一种写法，或分两次筛选。',
  },
  'param-missing': {
    en: 'The job needs a value that was not given.',
    zh: '作业需要的一项还没有填写。',
  },
  'param-unknown': {
    en: 'This job has no parameter “{param}”. Its parameters are {choices}.',
    zh: '此作业没有参数“{param}”，可用的有：{choices}。',
  },
  'param-not-choice': {
    en: '“{value}” is not one of the choices: {choices}.',
    zh: '“{value}”不在可选范围内：{choices}。',
  },
  'param-not-number': {
    en: 'Write “{value}” as a plain number, such as 1234.5.',
    zh: '请把“{value}”写成普通数字，如 1234.5。',
  },
  'param-not-count': {
    en: 'The number to keep must be a whole number, 1 or more.',
    zh: '保留的数量必须是不小于 1 的整数。',
  },
  'join-columns-uneven': {
    en: 'The two tables must be matched on the same number of columns.',
    zh: '两张表的匹配列数量必须相同。',
  },
  'cell-not-number': {
    en: '“{cell}” in the column “{column}” is not a number. Correct the cell or empty it.',
    zh: '“{column}”列中的“{cell}”不是数字。请改正或清空该单元格。',
  },
  'cell-not-date': {
    en: '“{cell}” in the column “{column}” is not a date. Correct the cell or empty it.',
    zh: '“{column}”列中的“{cell}”不是日期。请改正或清空该单元格。',
  },
  'cell-not-ranked': {
    en: '“{cell}” in the column “{column}” is neither a number nor a date. Correct the cell or empty it.',
    zh: '“{column}”列中的“{cell}”既不是数字也不是日期。请改正或清空该单元格。',
  },
  'date-not-in-order': {
    en: '“{cell}” is not a date with day and month in the chosen order.',
    zh: '按所选的日、月顺序，“{cell}”不是有效日期。',
    field: 'params.dates',
    advice: { en: 'Choose the order that the file uses.', zh: '请选择文件使用的顺序。' },
  },
  'date-zone-unknown': {
    en: 'The time zone in “{cell}” is unknown, or has several meanings. Write it as an offset, such as +08:00.',
    zh: '“{cell}”中的时区未知或有多种含义。请写成时差，如 +08:00。',
  },
  'param-two-faced': {
    en: 'This column has decimal commas, so “{value}” could mean two things. Write {whole} for the whole number, or {fraction} for the fraction.',
    zh: '此列以逗号作小数点，“{value}”有两种读法。整数请写 {whole}，小数请写 {fraction}。',
  },
  'date-ambiguous': {
    en: 'In “{cell}”, either the day or the month could come first.',
    zh: '无法确定“{cell}”是日在前还是月在前。',
    field: 'params.dates',
    advice: { en: 'Choose the order that the file uses.', zh: '请选择文件使用的顺序。' },
  },
};
