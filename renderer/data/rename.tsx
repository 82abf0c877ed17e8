import { TextCursorInput } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { t } from '../i18n/index.ts';
import { Button, TextField } from '../parts/controls.tsx';
import { FormDialog } from '../parts/dialog.tsx';

const NAME_PROBLEMS = ['name', 'bad-name', 'name-taken', 'name-promised'];

interface Props {
  name: string;
  rename(this: void, name: string): Promise<unknown>;
}

function RenameDialog({ name, rename, onClose }: Props & { onClose: () => void }): ReactNode {
  const [typed, setTyped] = useState(name);
  return (
    <FormDialog
      title={t('rename.named', { name })}
      answer={t('rename.rename')}
      submit={() => rename(typed.trim())}
      onClose={onClose}
    >
      <TextField
        label={t('rename.newName')}
        required
        fixes={NAME_PROBLEMS}
        value={typed}
        onChange={setTyped}
      />
    </FormDialog>
  );
}

export function RenameIcon({ label, ...props }: Props & { label?: string }): ReactNode {
  const [open, setOpen] = useState(false);
  return (
    <>
      <Button
        look="quiet"
        icon={TextCursorInput}
        aria-label={label ?? t('rename.named', { name: props.name })}
        act={() => setOpen(true)}
      />
      {open && <RenameDialog {...props} onClose={() => setOpen(false)} />}
    </>
  );
}
