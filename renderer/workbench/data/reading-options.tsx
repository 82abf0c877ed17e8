import type { ReactNode } from 'react';
import type { Problem } from '../../../core/errors.ts';
import type { Contents, Format, ReadOptions } from '../../../core/formats/types.ts';
import type { SchemaColumn } from '../../data/schema.ts';
import { t } from '../../i18n/index.ts';
import { fieldNamesFor } from '../../i18n/problems/index.ts';
import { NumberField, SelectField, TextField, type Choices } from '../../parts/controls.tsx';
import type { Input } from './preview.ts';
import { isTableName } from '../files/packed-names.ts';

const FORMATS = ['lines', 'csv', 'jsonl', 'files', 'binary'] as const;
export const ENCODINGS: Choices<string> = [
  'UTF-8',
  'GB18030',
  'Big5',
  'Shift_JIS',
  'EUC-KR',
  'Windows-1252',
  'Windows-1251',
  'Windows-1250',
  'UTF-16LE',
  'UTF-16BE',
].map((name) => [name.toLowerCase(), name]);
const SEPARATORS = { comma: ',', semicolon: ';', tab: '\t', pipe: '|', space: ' ' } as const;

const TABLE_OPTIONS = [
  'separator',
  'headerLine',
  'columns',
  'decimal',
  'noQuotes',
  'escape',
  'totals',
  'currencies',
] as const;

interface Props {
  input: Input;
  onChange: (reading: ReadOptions) => void;
  /** How the job reads the input. */
  wanted: ReadOptions;
  /** How the dataset, or the first part of the files, was cut. */
  found: Contents['reading'] | undefined;
  /** The current problems. A field that fixes one is always shown. */
  problems: Problem[];
  isAbout: (problem: Problem) => boolean;
  columns: SchemaColumn[] | undefined;
  children?: ReactNode;
}

/** Stored text is UTF-8 and stored workbooks are tables, so only files that were kept whole can take those options. */
function fieldsFor({
  input: { source, reading },
  wanted,
  found,
  problems,
  columns,
}: Props): Record<string, boolean> {
  const names = typeof source === 'string' ? null : source.map(({ name }) => name);
  const asked = [...problems, ...(columns ?? []).flatMap(({ problem }) => problem ?? [])].flatMap(
    fieldNamesFor,
  );
  const format = reading.format ?? found?.format;
  const isWhole = format === 'files' || format === 'binary';
  const hasRawFiles = names ? format !== 'parquet' : isWhole || Boolean(found?.mixed);
  const isTyped = format === 'parquet';
  const mayBeTable = !isTyped && (wanted.format === 'csv' || isTableName(names?.[0] ?? ''));
  return {
    format: names !== null,
    encoding:
      Boolean(reading.encoding) || (hasRawFiles && !['files', 'binary'].includes(reading.format ?? '')),
    table:
      format === 'csv' ||
      (!reading.format && mayBeTable) ||
      TABLE_OPTIONS.some((option) => reading[option] || asked.includes(option)),
    currencies: Boolean(reading.currencies) || asked.includes('currencies'),
    dates:
      Boolean(reading.dates) ||
      asked.includes('dates') ||
      (!isTyped &&
        Boolean(
          columns?.some(
            ({ kind, problem }) =>
              kind === 'date' || kind === 'timestamp' || problem?.detail?.kind === 'date',
          ),
        )),
    sheet:
      Boolean(reading.sheet) ||
      asked.includes('sheet') ||
      (names ? names.some((name) => /\.xls[xm]$/i.test(name)) : hasRawFiles && mayBeTable),
    recordBytes: reading.format === 'binary' || Boolean(reading.recordBytes) || asked.includes('recordBytes'),
  };
}

/** The options that can change how this input is read. `children` are fields that go first. */
export function ReadingOptions(props: Props): ReactNode {
  const { input, onChange, isAbout, children } = props;
  const { reading } = input;
  const shown = fieldsFor(props);
  const stored = typeof input.source === 'string' ? props.found : undefined;
  const storedNoQuotes = Boolean(stored?.noQuotes);
  const set = (change: ReadOptions): void => onChange({ ...reading, ...change });
  const fixes = (option: string) => (problem: Problem) =>
    isAbout(problem) && fieldNamesFor(problem).includes(option);
  const orAutomatic = (choices: Choices<string>): Choices<string> => [
    ['', typeof input.source === 'string' ? t('reading.asStored') : t('common.automatic')],
    ...choices,
  ];
  if (!Object.values(shown).includes(true)) return null;
  return (
    <div className="fields reading">
      {children}
      {shown.format && (
        <SelectField
          label={t('reading.format')}
          fixes={fixes('format')}
          value={reading.format ?? ''}
          choices={orAutomatic(FORMATS.map((name) => [name, t(`format.${name}`)]))}
          onChange={(name) => {
            const { encoding, encodings, exclude } = reading;
            onChange({ encoding, encodings, exclude, format: (name as Format) || undefined });
          }}
        />
      )}
      {shown.encoding && (
        <SelectField
          label={t('reading.encoding')}
          fixes={fixes('encoding')}
          value={reading.encoding ?? ''}
          choices={orAutomatic(ENCODINGS)}
          onChange={(name) => set({ encoding: name || undefined })}
        />
      )}
      {shown.table && (
        <>
          <SelectField
            label={t('reading.separator')}
            fixes={fixes('separator')}
            value={reading.separator ?? ''}
            choices={orAutomatic(
              Object.entries(SEPARATORS).map(([name, text]) => [
                text,
                t(`separator.${name as keyof typeof SEPARATORS}`),
              ]),
            )}
            onChange={(text) => set({ separator: text || undefined })}
          />
          <NumberField
            label={t('reading.headerLine')}
            fixes={fixes('headerLine')}
            min={1}
            value={reading.headerLine}
            onChange={(headerLine) => set({ headerLine })}
          />
          <TextField
            label={t('reading.columns')}
            fixes={fixes('columns')}
            placeholder={t('reading.columnsExample')}
            value={reading.columns?.join(',') ?? ''}
            onChange={(text) => set({ columns: text ? text.split(/[,，]\s*/) : undefined })}
          />
          <SelectField
            label={t('reading.decimal')}
            fixes={fixes('decimal')}
            value={reading.decimal ?? ''}
            choices={orAutomatic([
              ['.', '1,234.5'],
              [',', '1.234,5'],
            ])}
            onChange={(mark) => set({ decimal: (mark as ReadOptions['decimal']) || undefined })}
          />
          <SelectField
            label={t('reading.quotes')}
            fixes={fixes('quotes')}
            value={(reading.noQuotes ?? storedNoQuotes) ? 'text' : (reading.escape ?? 'enclose')}
            choices={[
              ['enclose', t('reading.quotesEnclose')],
              ['quote', t('reading.quotesDoubled')],
              ['backslash', t('reading.quotesBackslash')],
              ['text', t('reading.quotesText')],
            ]}
            onChange={(use) =>
              set({
                noQuotes: (use === 'text') === storedNoQuotes ? undefined : !storedNoQuotes,
                escape: use === 'quote' || use === 'backslash' ? use : undefined,
              })
            }
          />
          <SelectField
            label={t('reading.totals')}
            fixes={fixes('totals')}
            value={reading.totals ?? stored?.totals ?? 'auto'}
            choices={[
              ['auto', t('reading.totalsAuto')],
              ['keep', t('reading.totalsKeep')],
            ]}
            onChange={(totals) => set({ totals: totals === (stored?.totals ?? 'auto') ? undefined : totals })}
          />
          {shown.currencies && (
            <SelectField
              label={t('reading.currencies')}
              fixes={fixes('currencies')}
              value={reading.currencies ?? 'check'}
              choices={[
                ['check', t('reading.currenciesCheck')],
                ['ignore', t('reading.currenciesIgnore')],
              ]}
              onChange={(currencies) => set({ currencies })}
            />
          )}
        </>
      )}
      {shown.dates && (
        <SelectField
          label={t('types.dates')}
          fixes={fixes('dates')}
          value={reading.dates ?? ''}
          choices={orAutomatic([
            ['dmy', '31/12/2026'],
            ['mdy', '12/31/2026'],
          ])}
          onChange={(order) => set({ dates: (order as ReadOptions['dates']) || undefined })}
        />
      )}
      {shown.sheet && (
        <TextField
          label={t('reading.sheet')}
          fixes={fixes('sheet')}
          placeholder={t('reading.sheetExample')}
          value={reading.sheet ?? ''}
          onChange={(sheet) => set({ sheet: sheet || undefined })}
        />
      )}
      {shown.recordBytes && (
        <NumberField
          label={t('reading.recordBytes')}
          fixes={fixes('recordBytes')}
          min={1}
          required
          placeholder="100"
          value={reading.recordBytes}
          onChange={(recordBytes) => set({ recordBytes })}
        />
      )}
    </div>
  );
}
