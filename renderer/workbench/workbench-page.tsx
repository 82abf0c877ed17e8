// The workbench, where a job is put together as a draft: choose data, choose or write the job,
// try it on a sample and run it. actions.ts holds what its buttons do.
import { FlaskConical, Play } from 'lucide-react';
import { useEffect, useMemo, useRef, useState, type ReactNode } from 'react';
import { flushSync } from 'react-dom';
import type { Problem } from '../../core/errors.ts';
import type { Failure } from '../../core/job/types.ts';
import { problemOf, Refused } from '../api/client.ts';
import { t, type TextKey } from '../i18n/index.ts';
import { FailureCard } from '../job/failures/failure-card.tsx';
import { Button, Form, Segments } from '../parts/controls.tsx';
import { Card, ErrorNotice, Loading } from '../parts/display.tsx';
import { FieldErrors } from '../parts/field-errors.tsx';
import { attempt } from '../parts/toasts.ts';
import { changeKind, missingSide, run, tryOnSample, unchosen } from './actions.ts';
import { EachStep } from './command/each-step.tsx';
import { RetryStep } from './command/retry-step.tsx';
import { tryOneRun, useTriedFile } from './command/try-run.ts';
import { CodeForm } from './forms/code-form.tsx';
import { useJobColumns } from './data/columns.ts';
import { DataNotices } from './data/data-notices.tsx';
import { DataStep } from './data/data-step.tsx';
import { DraftBar } from './draft/draft-bar.tsx';
import { DraftContext, OpenDraft, useDraft, useOpenDraft } from './draft/draft-store.ts';
import { retryOf, runsOnValues, type Draft, type Job, type Kind } from './draft/draft.ts';
import { DataRows } from './files/file-list.tsx';
import { Gallery } from './forms/gallery.tsx';
import { usePreview } from './data/preview.ts';
import { mainInput, ReadsContext, useReads } from './data/reads.ts';
import { programChoiceOf } from './draft/request.ts';
import { RunOptions } from './forms/run-options.tsx';
import { withSide } from './files/take-files.ts';
import { SqlForm } from './sql/sql-form.tsx';
import { TrialStep, type TrialOutcome } from './trial-step.tsx';

const KINDS: Kind[] = ['builtin', 'sql', 'typescript', 'python', 'streaming', 'command'];

/** Where in the user's code a refusal points, if it does. */
function lineOf({ detail }: Problem): Failure['at'] {
  if (typeof detail?.file !== 'string' || typeof detail.line !== 'number') return undefined;
  return { file: detail.file, line: detail.line, text: '' };
}

/** What the buttons at the foot of the page will do, or why they cannot. */
function barHint(draft: Draft): TextKey {
  const { job, staged, dataset } = draft;
  if (retryOf(draft)) return 'command.willRetry';
  if (runsOnValues(job)) return 'command.ready';
  if (job.kind === 'sql' && !job.text.trim()) return 'sql.needsQuery';
  if (staged) return 'work.willStore';
  if (job.kind === 'sql') return 'sql.ready';
  if (!dataset) return 'work.needsData';
  return job.kind === 'command' ? 'command.ready' : 'work.ready';
}

function Workbench(): ReactNode {
  const open = useOpenDraft();
  const [draft, change] = useDraft();
  const { job, staged, dataset, fixing } = draft;
  const retrying = retryOf(draft);
  const isCommand = job.kind === 'command';
  const sample = usePreview(isCommand ? null : mainInput(draft));
  const [triedFile, setTriedFile] = useTriedFile(draft);
  const hasData = Boolean(staged ?? dataset) || runsOnValues(job);
  // A query may read stored datasets alone.
  const canRun =
    job.kind === 'sql' ? Boolean(job.text.trim()) && !draft.toPickAgain : hasData || Boolean(retrying);
  const canTry = isCommand ? canRun : canRun && Boolean(sample.dataset ?? !hasData);
  const columns = useJobColumns(draft, sample);
  const choice = useMemo(() => programChoiceOf(job, columns), [job, columns]);
  const reads = useReads(draft, choice);

  // A trial and a marked line are shown only for as long as what they were found on is unchanged.
  const triedOn = isCommand ? (dataset ?? `${triedFile?.name} ${triedFile?.blob.size}`) : sample.dataset;
  const subject = useMemo(
    () =>
      JSON.stringify([
        choice,
        triedOn,
        draft.alsoReads,
        draft.others,
        draft.readings,
        staged?.reading,
        draft.options,
      ]),
    [choice, triedOn, draft.alsoReads, draft.others, draft.readings, staged?.reading, draft.options],
  );
  const [lastTried, setTried] = useState<TrialOutcome & { subject: string }>();
  const tried = lastTried?.subject === subject ? lastTried : undefined;
  const [marked, setMarked] = useState<{ job: Job; at: Failure['at']; problem?: Problem }>({
    job,
    at: fixing?.failure.at,
  });
  const markFault = (error: unknown): never => {
    const problem = problemOf(error);
    setMarked({ job, at: lineOf(problem), problem });
    return reads.refused(error);
  };
  const tryButton = useRef<HTMLButtonElement>(null);
  const notTried = (error: unknown): never => {
    setTried(undefined);
    return markFault(error);
  };
  const tryIt = async (): Promise<void> => {
    if (isCommand)
      return setTried({ run: await tryOneRun(draft, choice, triedFile).catch(notTried), subject });
    const startMs = performance.now();
    const trial = await tryOnSample(draft, choice, sample.dataset).catch(notTried);
    const side = missingSide(trial.failure);
    if (side !== undefined) {
      // The input's picker has to be rendered before the form looks for the field to mark.
      flushSync(() => change(withSide(side)));
      throw unchosen(side);
    }
    setTried({ ...trial, subject, tookMs: performance.now() - startMs });
    setMarked({ job, at: trial.failure?.at });
  };
  const failure = tried
    ? 'run' in tried
      ? undefined
      : tried.failure
    : marked.job === job
      ? fixing?.failure
      : undefined;
  // An error that the job's code threw is shown as a card and a marked line, not at a field.
  const fieldProblem = failure?.code === 'job-threw' ? undefined : failure;

  return (
    <Form className="workbench" ignoresEnter submit={() => run(open, choice).catch(markFault)}>
      {(running) => (
        <ReadsContext value={reads}>
          <div className="scrolls">
            <div className="page">
              <h1 className="unseen">{t('nav.new')}</h1>
              <DraftBar />
              {fixing && (
                <FailureCard failure={fixing.failure} note={t('work.fixing')}>
                  <Button look="quiet" act={() => change({ fixing: undefined })}>
                    {t('common.close')}
                  </Button>
                </FailureCard>
              )}
              <DataNotices />
              <FieldErrors onlyAtField error={fieldProblem && new Refused(fieldProblem)}>
                {retrying ? (
                  <RetryStep {...retrying} />
                ) : isCommand ? (
                  <EachStep job={job} tried={triedFile} onChoose={setTriedFile} />
                ) : (
                  <DataStep sample={sample} />
                )}
                <Card
                  step={2}
                  title={t('work.job')}
                  tools={
                    <Segments
                      label={t('work.kind')}
                      value={job.kind}
                      choices={KINDS.map((kind) => [kind, t(`kind.${kind}`)])}
                      onChange={(kind) => void attempt(() => changeKind(open, kind))}
                    />
                  }
                >
                  {job.kind === 'builtin' ? (
                    <>
                      <Gallery job={job} columns={columns} sample={sample.dataset} />
                      {staged && staged.files.length > 1 && staged.files.some(({ found }) => !found) && (
                        <ul className="file-list across" aria-label={t('files.title')}>
                          <DataRows />
                        </ul>
                      )}
                    </>
                  ) : job.kind === 'sql' ? (
                    <SqlForm
                      {...{ job, choice }}
                      inputNames={reads.inputNames}
                      sample={sample.dataset}
                      refusal={marked.job === job ? marked.problem : undefined}
                      onTry={() => tryButton.current!.click()}
                    />
                  ) : (
                    <CodeForm
                      choice={choice}
                      job={job}
                      inputNames={reads.inputNames}
                      fault={marked.job === job ? marked.at : undefined}
                      triedName={triedFile?.name}
                      onTry={() => tryButton.current!.click()}
                    />
                  )}
                </Card>
                {tried && <TrialStep tried={tried} />}
                <RunOptions />
              </FieldErrors>
            </div>
          </div>
          <footer className="run-bar">
            <div className="row">
              <span className="grow muted">{t(barHint(draft))}</span>
              <Button ref={tryButton} sendsForm icon={FlaskConical} disabled={!canTry} act={tryIt}>
                {t(
                  !isCommand
                    ? 'work.try'
                    : retrying
                      ? 'command.tryFailed'
                      : job.over === 'files'
                        ? 'command.tryFile'
                        : 'command.tryValue',
                )}
              </Button>
              <Button type="submit" look="primary" icon={Play} disabled={!canRun} busy={running}>
                {t(retrying ? 'command.retry' : 'work.run')}
              </Button>
            </div>
          </footer>
        </ReadsContext>
      )}
    </Form>
  );
}

/** Gives a clean draft its address at once, so that the page need not change under the first keystroke. */
export function NewDraft(): ReactNode {
  useEffect(() => new OpenDraft().show({ replace: true }), []);
  return null;
}

export function WorkbenchPage({ id }: { id: string }): ReactNode {
  const [found, setFound] = useState<{ open?: OpenDraft; error?: unknown }>({});
  const load = (): Promise<void> =>
    OpenDraft.load(id).then(
      (open) => setFound({ open }),
      (error: unknown) => setFound({ error }),
    );
  useEffect(() => void load(), [id]);
  if (found.error) return <ErrorNotice error={found.error} retry={load} />;
  if (!found.open) return <Loading />;
  return (
    <DraftContext value={found.open}>
      <Workbench />
    </DraftContext>
  );
}
