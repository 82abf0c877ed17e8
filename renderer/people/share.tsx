import { Globe, Lock, Share2, User, Users, X } from 'lucide-react';
import { useId, useState, type ReactNode } from 'react';
import type { DatasetSummary } from '../../core/api/contract/calls.ts';
import { call } from '../api/client.ts';
import { t } from '../i18n/index.ts';
import { Button, Form, TextField } from '../parts/controls.tsx';
import { Dialog } from '../parts/dialog.tsx';
import { EVERYONE, useKnownNames } from './known-names.ts';
import { canChange, granteeText } from './ownership.ts';

/** No name holds one of these signs. */
export const granteesIn = (typed: string): string[] =>
  typed
    .split(/[,;，；、]/)
    .flatMap((name) => name.trim() || [])
    .map((name) => (name === t('share.everyone', { lng: 'zh' }) ? EVERYONE : name));

export function GranteeField(props: {
  label: string;
  placeholder: string;
  required?: boolean;
  disabled?: boolean;
  value: string;
  onChange(this: void, typed: string): void;
}): ReactNode {
  const id = useId();
  const { people, groups } = useKnownNames();
  return (
    <>
      <TextField list={id} fixes={['share', 'with']} {...props} />
      <datalist id={id}>
        {[...new Set([...groups, ...people, granteeText(EVERYONE)])].map((name) => (
          <option key={name} value={name} />
        ))}
      </datalist>
    </>
  );
}

function Sharing({ dataset, close }: { dataset: DatasetSummary; close: () => void }): ReactNode {
  const { id, job, owner, mine, sharedWith } = dataset;
  const [typed, setTyped] = useState('');
  const { groups } = useKnownNames();
  const add = async (): Promise<void> => {
    await call('share', { dataset: id, with: granteesIn(typed) });
    setTyped('');
  };
  return (
    <Form submit={add}>
      {(busy) => (
        <>
          <p className="muted">{t(job ? 'share.resultText' : 'share.dataText')}</p>
          <div className="row share-with">
            <GranteeField
              label={t('share.field')}
              placeholder={t('share.placeholder')}
              required
              value={typed}
              onChange={setTyped}
            />
            <Button type="submit" look="primary" busy={busy}>
              {t('share.share')}
            </Button>
          </div>
          <ul className="entries" aria-label={t('share.readers')}>
            <li>
              <Lock />
              <span className="grow muted">
                {mine ? t('share.you') : t('share.owner', { name: owner.name })}
              </span>
            </li>
            {sharedWith?.map((name) => (
              <li key={name}>
                {name === EVERYONE ? <Globe /> : groups.includes(name) ? <Users /> : <User />}
                <span className="grow clip">{granteeText(name)}</span>
                <Button
                  look="quiet"
                  icon={X}
                  aria-label={t('share.stopNamed', { name: granteeText(name) })}
                  act={() => call('unshare', { dataset: id, with: [name] })}
                />
              </li>
            ))}
          </ul>
          <div className="row end">
            <Button act={close}>{t('common.close')}</Button>
          </div>
        </>
      )}
    </Form>
  );
}

/** `dataset` must come from the live list, which is what shows each change. */
export function ShareButton({
  dataset,
  iconOnly,
}: {
  dataset: DatasetSummary;
  iconOnly?: boolean;
}): ReactNode {
  const [open, setOpen] = useState(false);
  if (!canChange(dataset)) return null;
  const title = t('share.named', { name: dataset.title });
  return (
    <>
      <Button
        icon={Share2}
        {...(iconOnly && { look: 'quiet', 'aria-label': title })}
        act={() => setOpen(true)}
      >
        {!iconOnly && t('share.open')}
      </Button>
      {open && (
        <Dialog title={title} onClose={() => setOpen(false)}>
          {(close) => <Sharing {...{ dataset, close }} />}
        </Dialog>
      )}
    </>
  );
}
