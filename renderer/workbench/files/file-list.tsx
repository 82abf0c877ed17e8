import { FilePlus, FolderPlus, Plus, X } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { t } from '../../i18n/index.ts';
import { Button, ConfirmButton, TextField } from '../../parts/controls.tsx';
import { attempt } from '../../parts/toasts.ts';
import { useDraft, useOpenDraft } from '../draft/draft-store.ts';
import { hasFiles, type Draft, type JobWithFiles } from '../draft/draft.ts';
import { FurtherInput } from '../data/further-inputs.tsx';
import { canBeJob, isCodeName, roleOf, type Role } from './job-files.ts';
import { askForFiles } from './picked-files.ts';
import type { InputNames } from '../draft/request.ts';
import { STEPS } from './streaming.ts';
import {
  fitsEditor,
  giveRole,
  isCode,
  takeFiles,
  takeSides,
  without,
  withSide,
  type ListedFile,
} from './take-files.ts';

const DATA_ROWS_MAX = 6;

function rolesFor(draft: Draft, listed: ListedFile, role: Role): Role[] {
  const { job } = draft;
  const fits = fitsEditor(draft, listed);
  const isStreaming = job.kind === 'streaming';
  const isOnlyJob = role === 'job' && hasFiles(job) && job.files.length === 1;
  const allowed: [Role, boolean][] =
    job.kind === 'command'
      ? [
          ['script', fits],
          ['side', true],
          ['data', fits && job.over === 'files'],
        ]
      : [
          ['job', fits && canBeJob(listed.name)],
          ['helper', fits && hasFiles(job) && !isOnlyJob && (!isStreaming || isCodeName(listed.name))],
          ...STEPS.map((step): [Role, boolean] => [step, fits]),
          ['side', isStreaming ? fits && !isCodeName(listed.name) : hasFiles(job)],
          ['data', fits],
        ];
  return allowed.filter(([each, can]) => can || each === role).map(([each]) => each);
}

interface RowProps {
  listed: ListedFile;
  role: Role;
  /** The code needs it as it is. */
  fixed?: boolean;
  /** Removing it loses text that was typed here. */
  edited?: boolean;
  children?: ReactNode;
}

function FileRow({ listed, role, fixed, edited, children }: RowProps): ReactNode {
  const open = useOpenDraft();
  const [draft, change] = useDraft();
  const { name } = listed;
  const remove = {
    look: 'quiet',
    icon: X,
    disabled: fixed,
    'aria-label': t('files.remove', { name }),
    act: async () => change(without(listed)),
  } as const;
  return (
    <li>
      {children ?? (
        <code className="clip" title={name}>
          {name}
        </code>
      )}
      <select
        aria-label={t('files.roleOf', { name })}
        disabled={fixed}
        value={role}
        onChange={({ target }) => void attempt(() => giveRole(open, listed, target.value as Role))}
      >
        {rolesFor(draft, listed, role).map((each) => (
          <option key={each} value={each}>
            {t(`role.${each}`)}
          </option>
        ))}
      </select>
      {edited ? (
        <ConfirmButton
          {...remove}
          question={t('files.removeQuestion', { name })}
          consequence={t('files.removeConsequence')}
          answer={t('common.remove')}
        />
      ) : (
        <Button {...remove} />
      )}
    </li>
  );
}

/** A folder's files are listed in the data step. Loose files are listed here, so that their role can be changed. */
export function DataRows(): ReactNode {
  const [{ staged }] = useDraft();
  const files = staged?.files ?? [];
  const loose = files.filter(({ found }) => !found).slice(-DATA_ROWS_MAX);
  const count = files.length - loose.length;
  return (
    <>
      {loose.map(({ name }) => (
        <FileRow key={name} listed={{ place: 'data', name }} role="data" />
      ))}
      {count > 0 && <li className="muted">{t('files.moreData', { count })}</li>}
    </>
  );
}

/** A file that is picked here is never a command's data, which has its own buttons. */
function AddForCommand(): ReactNode {
  const open = useOpenDraft();
  const pickFiles = async (): Promise<void> => {
    const picked = await askForFiles('files');
    await takeFiles(picked.filter(isCode));
    await takeSides(
      open,
      picked.filter((file) => !isCode(file)),
    );
  };
  return (
    <>
      <Button icon={FilePlus} act={pickFiles}>
        {t('files.add')}
      </Button>
      <Button
        icon={FolderPlus}
        aria-label={t('files.addFolder')}
        act={async () => takeSides(open, await askForFiles('folder'))}
      />
    </>
  );
}

const NAME_HINTS = {
  typescript: 'files.nameHint',
  python: 'files.nameHint',
  streaming: 'files.nameHintStreaming',
  command: 'files.nameHintCommand',
} as const;

function AddByName({ job, onAdded }: { job: JobWithFiles; onAdded: (name: string) => void }): ReactNode {
  const [, change] = useDraft();
  const [typed, setTyped] = useState<string>();
  if (typed === undefined) {
    return (
      <div className="row wraps">
        {job.kind === 'command' ? (
          <AddForCommand />
        ) : (
          <Button icon={FilePlus} act={() => askForFiles('files').then(takeFiles)}>
            {t('files.add')}
          </Button>
        )}
        <Button icon={Plus} act={() => setTyped('')}>
          {t('files.addByName')}
        </Button>
      </div>
    );
  }
  const name = typed.trim();
  const isFree = name !== '' && !job.files.some((file) => file.name === name);
  const add = (): void => {
    if (!isFree) return;
    if (job.kind !== 'streaming' && !isCodeName(name)) change(withSide(name));
    else change({ job: { ...job, files: [...job.files, { name, text: '' }] } });
    onAdded(name);
    setTyped(undefined);
  };
  return (
    <div className="add-by-name">
      <TextField
        autoFocus
        label={t('files.name')}
        hint={t(NAME_HINTS[job.kind])}
        value={typed}
        onChange={setTyped}
        onKeyDown={({ key }) => (key === 'Enter' ? add() : key === 'Escape' && setTyped(undefined))}
      />
      <div className="row">
        <Button disabled={!isFree} act={add}>
          {t('files.addIt')}
        </Button>
        <Button look="quiet" act={() => setTyped(undefined)}>
          {t('common.cancel')}
        </Button>
      </div>
    </div>
  );
}

interface Props {
  job: JobWithFiles;
  inputNames: InputNames;
  /** The file in the editor. */
  shown: string | undefined;
  onShow(this: void, name: string): void;
}

export function FileList({ job, inputNames, shown, onShow }: Props): ReactNode {
  const isCommand = job.kind === 'command';
  return (
    <div className="stack">
      <h3>{t(isCommand ? 'files.beside' : 'files.title')}</h3>
      {isCommand && job.files.length + job.sides.length === 0 && <small>{t('files.besideHint')}</small>}
      <ul className="file-list" aria-label={t('files.title')}>
        {job.files.map(({ name, edited }) => (
          <FileRow key={name} listed={{ place: 'code', name }} role={roleOf(job, name)} edited={edited}>
            <button
              type="button"
              className="clip"
              title={name}
              aria-pressed={name === shown}
              onClick={() => onShow(name)}
            >
              {name}
            </button>
          </FileRow>
        ))}
        {inputNames.sides.map((name) => (
          <FileRow
            key={name}
            listed={{ place: 'side', name }}
            role="side"
            fixed={inputNames.declared.includes(name)}
          />
        ))}
        {!isCommand && <DataRows />}
      </ul>
      <AddByName job={job} onAdded={onShow} />
      {inputNames.main && <small>{t('files.mainInput', { name: inputNames.main })}</small>}
      {[...inputNames.further, ...inputNames.sides].map((name) => (
        <FurtherInput key={name} name={name} label={t('work.input', { name })} />
      ))}
    </div>
  );
}
