import type { Wordings } from './wording.ts';

/** `reason` is DuckDB's or the planner's, in English. */
export const queries: Wordings = {
  'sql-mistake': {
    en: 'Line {line}, column {column}: {reason}',
    zh: '第 {line} 行第 {column} 列有误：{reason}',
  },
  'query-failed': {
    en: 'The query could not be run. {reason}',
    zh: '查询无法运行：{reason}',
  },
};
