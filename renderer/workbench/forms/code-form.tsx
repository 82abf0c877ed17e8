import { Download, FileCode, Plus, X } from 'lucide-react';
import { lazy, Suspense, useState, type ReactNode } from 'react';
import type { Failure } from '../../../core/job/types.ts';
import { t } from '../../i18n/index.ts';
import { Button, TextField } from '../../parts/controls.tsx';
import { Empty, Loading } from '../../parts/display.tsx';
import { useFieldError } from '../../parts/field-errors.tsx';
import { saveText } from '../../parts/save-text.ts';
import { useDraft } from '../draft/draft-store.ts';
import type { CodeJob, ParamRow } from '../draft/draft.ts';
import { FileList } from '../files/file-list.tsx';
import type { InputNames, ProgramChoice } from '../draft/request.ts';
import { STEPS } from '../files/streaming.ts';
import { PackagesField } from './packages-field.tsx';

const Editor = lazy(() => import('./editor.tsx'));

function ParamRows({ job }: { job: CodeJob }): ReactNode {
  const [, change] = useDraft();
  const { params } = job;
  const set = (rows: ParamRow[]): void => change({ job: { ...job, params: rows } });
  const isRepeat = (name: string, index: number): boolean =>
    name !== '' && params.findIndex(([other]) => other === name) < index;
  return (
    <div className="stack">
      <h3>{t('work.params')}</h3>
      {params.length === 0 && (
        <small>{t(job.kind === 'streaming' ? 'work.propertiesHint' : 'work.paramsHint')}</small>
      )}
      {params.map(([name, value], index) => (
        <div key={index} className="param-row">
          <TextField
            label={t('work.paramName')}
            placeholder={t('work.paramName')}
            required
            fault={isRepeat(name, index) ? t('work.paramTwice', { name }) : undefined}
            value={name}
            onChange={(text) => set(params.with(index, [text, value]))}
          />
          <TextField
            label={t('rows.value')}
            placeholder={t('rows.value')}
            fixes={`params.${name}`}
            value={value}
            onChange={(text) => set(params.with(index, [name, text]))}
          />
          <Button
            look="quiet"
            icon={X}
            aria-label={t('common.remove')}
            act={() => set(params.toSpliced(index, 1))}
          />
        </div>
      ))}
      <Button icon={Plus} act={() => set([...params, ['', '']])}>
        {t('work.addParam')}
      </Button>
    </div>
  );
}

interface Props {
  job: CodeJob;
  choice: ProgramChoice;
  inputNames: InputNames;
  /** The line that the editor marks. */
  fault: Failure['at'];
  onTry(this: void): void;
}

export function CodeForm({ job, choice, inputNames, fault, onTry }: Props): ReactNode {
  const [, change] = useDraft();
  const { files, commands } = job;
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
            <small>{t('work.editorKeys')}</small>
          </>
        ) : (
          <Empty icon={FileCode} title={t('files.none')} text={t('files.noneText')} />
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
        <ParamRows job={job} />
      </div>
    </div>
  );
}
