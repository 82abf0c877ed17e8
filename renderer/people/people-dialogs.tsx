import { useState, type ReactNode } from 'react';
import type { Enrolled, PersonSummary } from '../../core/api/contract/people-calls.ts';
import type { Input } from '../api/calls.ts';
import { call } from '../api/client.ts';
import type { PickedFile } from '../api/upload.ts';
import { formatList } from '../i18n/format.ts';
import { fromGigabytes, toGigabytes } from '../i18n/gigabytes.ts';
import { t } from '../i18n/index.ts';
import { NumberField, Segments, SelectField, TextAreaField, TextField } from '../parts/controls.tsx';
import { FormDialog } from '../parts/dialog.tsx';
import { showToast } from '../parts/toasts.ts';
import { showCodes } from './code-slips.tsx';
import { GroupField } from './group-field.tsx';

interface Props {
  groups: string[];
  onClose: () => void;
}

function announce({ added, existing }: Enrolled, source?: string): void {
  showCodes(added);
  const notes = [
    added.length > 0 && t('people.added', { count: added.length }),
    existing.length > 0 && t('people.existing', { count: existing.length }),
    source,
  ];
  showToast(notes.filter(Boolean).join(' '));
}

export function AddDialog({ groups, onClose }: Props): ReactNode {
  const [typed, setTyped] = useState('');
  const [group, setGroup] = useState('');
  const names = typed.split('\n').flatMap((line) => line.trim() || []);
  const submit = async (): Promise<void> =>
    announce(await call('addPeople', { names, group: group.trim() || undefined }));
  return (
    <FormDialog title={t('people.add')} answer={t('people.addThem')} {...{ submit, onClose }}>
      <TextAreaField
        label={t('people.names')}
        hint={t('people.namesHint')}
        required
        fixes="names"
        value={typed}
        onChange={setTyped}
      />
      <GroupField groups={groups} hint={t('people.groupHint')} value={group} onChange={setGroup} />
    </FormDialog>
  );
}

function base64Of(blob: Blob): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve((reader.result as string).replace(/^[^,]*,?/, ''));
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(blob);
  });
}

export function ImportDialog({ file, groups, onClose }: Props & { file: PickedFile }): ReactNode {
  const [group, setGroup] = useState('');
  const [reading, setReading] = useState<Pick<Input<'importPeople'>, 'column' | 'sheet' | 'encoding'>>({});
  const options = ['column', /\.xls[xm]$/i.test(file.name) ? 'sheet' : 'encoding'] as const;
  const submit = async (): Promise<void> => {
    const answer = await call('importPeople', {
      fileName: file.name,
      base64: await base64Of(file.blob),
      group: group.trim() || undefined,
      ...reading,
    });
    const columns = formatList(answer.nameColumns);
    announce(answer, columns && t('people.fromColumns', { columns }));
  };
  return (
    <FormDialog
      title={t('people.importNamed', { name: file.name })}
      answer={t('people.addThem')}
      {...{ submit, onClose }}
    >
      <GroupField groups={groups} hint={t('people.importGroupHint')} value={group} onChange={setGroup} />
      <div className="fields">
        {options.map((option) => (
          <TextField
            key={option}
            label={t(`people.${option}`)}
            placeholder={t('common.automatic')}
            fixes={option}
            value={reading[option] ?? ''}
            onChange={(typed) => setReading({ ...reading, [option]: typed || undefined })}
          />
        ))}
      </div>
    </FormDialog>
  );
}

export function JoinDialog({ person, groups, onClose }: Props & { person: PersonSummary }): ReactNode {
  const [group, setGroup] = useState('');
  return (
    <FormDialog
      title={t('people.joinNamed', { name: person.name })}
      answer={t('people.addThem')}
      submit={() => call('addPeople', { names: [person.name], group: group.trim() })}
      onClose={onClose}
    >
      <GroupField
        groups={groups}
        hint={t('people.newGroupHint')}
        required
        value={group}
        onChange={setGroup}
      />
    </FormDialog>
  );
}

/** Without a person, it sets everybody's quota or a group's. */
export function QuotaDialog({ person, groups, onClose }: Props & { person?: PersonSummary }): ReactNode {
  const [group, setGroup] = useState('');
  const [picked, setPicked] = useState<'limit' | 'none' | 'default'>('limit');
  const [gigabytes, setGigabytes] = useState(person?.quotaBytes ? toGigabytes(person.quotaBytes) : undefined);
  const kinds: (typeof picked)[] = person || group ? ['limit', 'none', 'default'] : ['limit', 'none'];
  const kind = kinds.includes(picked) ? picked : 'limit';
  const submit = (): Promise<null> =>
    call('setQuota', {
      name: person?.name,
      group: group || undefined,
      quota: kind === 'limit' ? fromGigabytes(gigabytes!) : kind,
    });
  return (
    <FormDialog
      title={person ? t('people.quotaNamed', { name: person.name }) : t('people.quotas')}
      answer={t('people.setQuota')}
      {...{ submit, onClose }}
    >
      {!person && (
        <SelectField
          label={t('people.quotaFor')}
          choices={[
            ['', t('people.eachPerson')],
            ...groups.map((name) => [name, t('people.eachMember', { name })] as const),
          ]}
          value={group}
          onChange={setGroup}
        />
      )}
      <Segments
        label={t('people.quota')}
        value={kind}
        choices={kinds.map((each) => [each, t(`people.quotaKinds.${each}`)])}
        onChange={setPicked}
      />
      {kind === 'limit' && (
        <NumberField
          label={t('people.gigabytes')}
          placeholder=""
          required
          min={0}
          max={1_000_000}
          step="any"
          value={gigabytes}
          onChange={setGigabytes}
        />
      )}
      <small>{t('people.quotaOrder')}</small>
    </FormDialog>
  );
}
