import { Download, FolderOpen, Plus, Undo2, X } from 'lucide-react';
import { lazy, Suspense, useState, type ReactNode } from 'react';
import { Refused } from '../api/client.ts';
import { t } from '../i18n/index.ts';
import { Button, Segments, TextField } from '../parts/controls.tsx';
import { Loading } from '../parts/display.tsx';
import { takeFiles } from './actions.ts';
import { changeDraft, openCode, useDraft, type CodeLanguage, type Draft } from './draft.ts';
import { askForFiles, isJob } from './picked-files.ts';
import { STEPS } from './streaming.ts';

const Editor = lazy(() => import('./editor.tsx'));

function saveFile({ name, text }: { name: string; text: string }): void {
  const href = URL.createObjectURL(new Blob([text]));
  Object.assign(document.createElement('a'), { href, download: name }).click();
  URL.revokeObjectURL(href);
}

async function openFile(): Promise<void> {
  const files = await askForFiles('files');
  if (!isJob(files)) throw new Refused({ code: 'not-a-job-file', message: '' });
  await takeFiles(files);
}

function CommandFields(): ReactNode {
  const commands = useDraft((draft) => draft.commands);
  return STEPS.map((step) => (
    <TextField
      key={step}
      label={t(`work.${step}`)}
      hint={step === 'reducer' ? t('work.commandsHint') : undefined}
      value={commands[step]}
      onChange={(typed) => changeDraft({ commands: { ...commands, [step]: typed } })}
    />
  ));
}

function ParamRows({ hint }: { hint: string }): ReactNode {
  const params = useDraft((draft) => draft.codeParams);
  const set = (codeParams: Draft['codeParams']): void => changeDraft({ codeParams });
  return (
    <div className="stack">
      <h3>{t('work.params')}</h3>
      {params.length === 0 && <small>{hint}</small>}
      {params.map(([name, value], index) => (
        <div key={index} className="param-row">
          <input
            aria-label={t('work.paramName')}
            placeholder={t('work.paramName')}
            required
            value={name}
            onChange={({ target }) => set(params.with(index, [target.value, value]))}
          />
          <input
            aria-label={t('rows.value')}
            placeholder={t('rows.value')}
            value={value}
            onChange={({ target }) => set(params.with(index, [name, target.value]))}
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

export function CodeForm({
  language,
  onTry,
  children,
}: {
  language: CodeLanguage;
  onTry: () => void;
  children: ReactNode;
}): ReactNode {
  const { code, fault, replaced } = useDraft();
  const sources = code[language];
  const [open, setOpen] = useState({ name: fault?.file, fault });
  if (fault && fault !== open.fault) setOpen({ name: fault.file, fault });
  const index = Math.max(
    0,
    sources.findIndex(({ name }) => name === open.name),
  );
  const file = sources[index]!;
  return (
    <div className="job-step">
      <div className="stack">
        <div className="row">
          {sources.length === 1 ? (
            <code className="grow clip">{file.name}</code>
          ) : (
            <div className="grow">
              <Segments
                label={t('work.jobFiles')}
                value={file.name}
                choices={sources.map(({ name }) => [name, name])}
                onChange={(name) => setOpen({ ...open, name })}
              />
            </div>
          )}
          {replaced[language] && (
            <Button look="quiet" icon={Undo2} act={() => openCode(replaced[language]!, language)}>
              {t('work.earlierCode')}
            </Button>
          )}
          <Button look="quiet" icon={FolderOpen} act={openFile}>
            {t('work.openFile')}
          </Button>
          <Button look="quiet" icon={Download} act={() => saveFile(file)}>
            {t('work.saveFile')}
          </Button>
        </div>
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
            onChange={(text) =>
              changeDraft({
                fault: undefined,
                code: { ...code, [language]: sources.with(index, { ...file, text }) },
              })
            }
          />
        </Suspense>
      </div>
      <div className="job-form">
        {language === 'streaming' && <CommandFields />}
        <ParamRows hint={t(language === 'streaming' ? 'work.propertiesHint' : 'work.paramsHint')} />
        {children}
        <small>{t('work.editorKeys')}</small>
      </div>
    </div>
  );
}
