import { SquareTerminal } from 'lucide-react';
import { use, type ReactNode } from 'react';
import type { Problem } from '../../../core/errors.ts';
import type { ReadOptions } from '../../../core/formats/types.ts';
import { problemOf, Refused, useCall } from '../../api/client.ts';
import { t } from '../../i18n/index.ts';
import { Button } from '../../parts/controls.tsx';
import { Notice } from '../../parts/display.tsx';
import { FieldErrors } from '../../parts/field-errors.tsx';
import { changeKind } from '../actions.ts';
import { useDraft, useOpenDraft } from '../draft/draft-store.ts';
import { hasFiles } from '../draft/draft.ts';
import { isPreviewedWhole } from './first-part.ts';
import { useSchema } from './columns.ts';
import { fileRows, withChoice, type ReadProblem } from './file-choices.ts';
import { useCheck, type Input, type Sample } from './preview.ts';
import { ColumnProblems, PreviewTable } from './preview-table.tsx';
import { ProblemFiles } from './problem-files.tsx';
import { ReadingOptions } from './reading-options.tsx';
import { ReadsContext } from './reads.ts';

function CommandOffer(): ReactNode {
  const open = useOpenDraft();
  const button = (
    <Button icon={SquareTerminal} act={() => changeKind(open, 'command')}>
      {t('command.offer')}
    </Button>
  );
  return (
    <Notice tone="plain" action={button}>
      {t('command.offerText')}
    </Notice>
  );
}

interface Props {
  /** The job's name for the input. */
  name: string;
  input: Input;
  sample: Sample;
  onChange: (reading: ReadOptions) => void;
  /** Why the files could not be stored. */
  refusal?: ReadProblem;
  /** The button that stores the files, for those that cannot be previewed sooner. */
  store?: ReactNode;
  /** Fields that go before the reading options. */
  children?: ReactNode;
}

/** Shows how an input starts, with all that can change the way it is read. */
export function InputPanel({ name, input, sample, onChange, refusal, store, children }: Props): ReactNode {
  const reads = use(ReadsContext)!;
  const { source, reading } = input;
  const wanted = reads.wanted(name);
  const described = typeof source === 'string' ? source : sample.dataset;
  const found = useCall('dataset', described ? { dataset: described } : null, { keepPreviousData: true }).data
    ?.reading;
  // Code reads a table's cells as they are written, whatever their types.
  const [{ job }] = useDraft();
  const schema = useSchema(hasFiles(job) ? null : input, sample);
  const earlier = [sample.finding, refusal ?? reads.refusalOf(name)].filter((each) => each !== undefined);
  const check = useCheck(
    input,
    wanted,
    earlier.some(({ problem }) => problem.code === 'problem-files'),
  );
  const findings = check.finding ? [...earlier, check.finding] : earlier;
  const rows = fileRows(reading, findings);
  const problems = [...rows, ...findings].flatMap(({ problem }) => problem ?? []);
  const isAbout = (problem: Problem): boolean => reads.isAbout(name, problem);
  // Problem files have their own list, and having no preview is not an error.
  const fieldProblem = [sample.error, check.error, schema.error]
    .flatMap((error) => (error ? problemOf(error) : []))
    .find(({ code }) => code !== 'problem-files' && code !== 'no-preview');
  const error =
    fieldProblem &&
    new Refused({
      ...fieldProblem,
      message: fieldProblem.message,
      detail: { ...fieldProblem.detail, input: name },
    });
  return (
    <div className="input-panel">
      <FieldErrors error={error}>
        <div className="data-step">
          <PreviewTable
            {...{ sample, reading, onChange, store }}
            schema={schema.data}
            isPart={typeof source !== 'string' && found?.format !== 'parquet' && !isPreviewedWhole(source)}
          />
          {/* A result's values have their types already. */}
          {found?.format === 'pairs' && typeof source === 'string' ? null : (
            <ReadingOptions
              {...{ input, onChange, wanted, found, problems, isAbout }}
              columns={schema.data?.columns}
            >
              {children}
            </ReadingOptions>
          )}
        </div>
        <ColumnProblems schema={schema.data} />
        <ProblemFiles
          rows={rows}
          checking={Boolean(check.pending)}
          more={findings.some(({ problem }) => problem.detail?.more)}
          isAbout={isAbout}
          choose={(globs, choice) => onChange(withChoice(reading, globs, choice))}
        />
      </FieldErrors>
      {name === reads.inputNames.main && problems.some(({ detail }) => detail?.fault === 'binary') && (
        <CommandOffer />
      )}
    </div>
  );
}
