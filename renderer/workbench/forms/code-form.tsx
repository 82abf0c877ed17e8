import { Download, FileCode } from 'lucide-react';
import { lazy, Suspense, useState, type ReactNode } from 'react';
import type { Failure } from '../../../core/job/types.ts';
import { t } from '../../i18n/index.ts';
import { Button, TextField } from '../../parts/controls.tsx';
import { Empty, Loading } from '../../parts/display.tsx';
import { useFieldError } from '../../parts/field-errors.tsx';
import { saveText } from '../../parts/save-text.ts';
import { CommandField } from '../command/command-field.tsx';
import { useDraft } from '../draft/draft-store.ts';
import type { CodeJob, JobWithFiles } from '../draft/draft.ts';
import { FileList } from '../files/file-list.tsx';
import type { InputNames, ProgramChoice } from '../draft/request.ts';
import { STEPS } from '../files/streaming.ts';
import { NamedRows } from './named-rows.tsx';
import { PackagesField } from './packages-field.tsx';
import { RunLimits } from './run-options.tsx';

const Editor = lazy(() => import('./editor.tsx'));

function CodeFields({ job }: { job: CodeJob }): ReactNode {
  const [, change] = useDraft();
  const { commands, params } = job;
  return (
    <>
      {job.kind === 'streaming' &&
        STEPS.map((step) => (
          <TextField
            key={step}
            label={t(`work.${step}`)}
            hint={step === 'reducer' ? t('work.commandsHint') : undefined}
            placeholder={t('common.none')}
            fixes={step}
            value={commands[step]}
            onChange={(typed) => change({ job: { ...job, commands: { ...commands, [step]: typed } } })}
          />
        ))}

      <div className="stack">
        <h3>{t('work.params')}</h3>
        {params.length === 0 && (
          <small>{t(job.kind === 'streaming' ? 'work.propertiesHint' : 'work.paramsHint')}</small>
        )}
        <NamedRows of="params" rows={params} onChange={(rows) => change({ job: { ...job, params: rows } })} />
      </div>
    </>
  );
}

interface Props {
  job: JobWithFiles;
  choice: ProgramChoice;
  inputNames: InputNames;
  /** The line that the editor marks. */
  fault: Failure['at'];
  /** The file that a command is tried on. */
  triedName: string | undefined;
  onTry(this: void): void;
}

export function CodeForm({ job, choice, inputNames, fault, triedName, onTry }: Props): ReactNode {
  const [, change] = useDraft();
  const { files } = job;
  const [open, setOpen] = useState({ name: fault?.file, fault });
  if (fault && fault !== open.fault) setOpen({ name: fault.file, fault });
  const file = files.find(({ name }) => name === open.name) ?? files[0];
  const { control, message } = useFieldError(({ code, detail }) => code.startsWith('job-') && !detail?.field);
  const edit = (text: string): void =>
    change({
      job: { ...job, files: files.map((each) => (each === file ? { ...file, text, edited: true } : each)) },
    });
  return (
    <div className="job-step">
      <div className="stack">
        {job.kind === 'command' && (
          <>
            <CommandField job={job} fileName={triedName} onTry={onTry} />
            <RunLimits job={job} />
          </>
        )}
        {file ? (
          <>
            <div className="row">
              <code className="grow clip">{file.name}</code>
              <Button
                look="quiet"
                className="slim"
                icon={Download}
                act={() => saveText(file.name, [file.text])}
              >
                {t('work.saveFile')}
              </Button>
            </div>
            <div className="field editor-field" {...control}>
              <Suspense
                fallback={
                  <div className="editor">
                    <Loading />
                  </div>
                }
              >
                <Editor
                  name={file.name}
                  text={file.text}
                  fault={fault?.file === file.name ? fault : undefined}
                  onTry={onTry}
                  onChange={edit}
                />
              </Suspense>
              {message}
            </div>
            <small>{t(job.kind === 'command' ? 'command.editorKeys' : 'work.editorKeys')}</small>
          </>
        ) : (
          job.kind !== 'command' && (
            <Empty icon={FileCode} title={t('files.none')} text={t('files.noneText')} />
          )
        )}
      </div>
      <div className="job-form">
        <FileList
          job={job}
          inputNames={inputNames}
          shown={file?.name}
          onShow={(name) => setOpen({ ...open, name })}
        />
        {job.kind !== 'typescript' && <PackagesField job={job} choice={choice} />}
        {job.kind !== 'command' && <CodeFields job={job} />}
      </div>
    </div>
  );
}
