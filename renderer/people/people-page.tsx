import { FileUp, Gauge, KeyRound, Plus, Trash2, UserPlus, Users, X } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import type { PersonSummary } from '../../core/api/contract/people-calls.ts';
import { call, Refused, useCall } from '../api/client.ts';
import { refreshSession } from '../api/live.ts';
import type { PickedFile } from '../api/upload.ts';
import { compareNames, formatBytes } from '../i18n/format.ts';
import { t } from '../i18n/index.ts';
import { Button, ConfirmButton } from '../parts/controls.tsx';
import { Answered, Badge, Empty } from '../parts/display.tsx';
import { useDrops } from '../parts/drop-target.ts';
import { ListPage } from '../parts/list-page.tsx';
import { showToast } from '../parts/toasts.ts';
import { askForFiles } from '../workbench/files/picked-files.ts';
import { CodeSlips, forgetCode, showCodes } from './code-slips.tsx';
import { groupsOf } from './known-names.ts';
import { AddDialog, ImportDialog, JoinDialog, QuotaDialog } from './people-dialogs.tsx';
import { UseBar } from './use-bar.tsx';

const REFRESH_MS = 5000;
/** The node's own limit, checked here so that a wrong drop of gigabytes is not read into memory. */
const CLASS_LIST_BYTES_MAX = 4_000_000;

type Asking =
  | { what: 'add' }
  | { what: 'import'; file: PickedFile }
  | { what: 'join'; person: PersonSummary }
  | { what: 'quota'; person?: PersonSummary };

interface RowProps {
  person: PersonSummary;
  ask(this: void, asking: Asking): void;
  refresh(this: void): Promise<unknown>;
}

function PersonRow({ person, ask, refresh }: RowProps): ReactNode {
  const { name } = person;
  const remove = async (): Promise<void> => {
    const left = await call('removePerson', { name });
    forgetCode(name);
    const kept = { name, count: left.datasets, size: formatBytes(left.bytes) };
    showToast(left.datasets > 0 ? t('people.removedLeaving', kept) : t('people.removed', { name }));
    await refresh();
  };
  const reset = async (): Promise<void> => {
    showCodes([await call('resetPerson', { name })]);
    document.querySelector('main')!.scrollTo(0, 0);
    await refresh();
  };
  return (
    <tr>
      <td>
        <b>{name}</b>
      </td>
      <td>
        <div className="memberships">
          {person.groups.map((group) => (
            <span key={group} className="membership">
              {group}
              <Button
                look="quiet"
                icon={X}
                aria-label={t('people.leaveNamed', { name, group })}
                act={() => call('removePerson', { name, group }).then(refresh)}
              />
            </span>
          ))}
          <Button
            look="quiet"
            icon={Plus}
            aria-label={t('people.joinNamed', { name })}
            act={() => ask({ what: 'join', person })}
          />
        </div>
      </td>
      <td>
        <Badge tone={person.hasPassphrase ? 'good' : 'plain'}>
          {t(person.hasPassphrase ? 'people.hasPassphrase' : 'people.hasCode')}
        </Badge>
      </td>
      <td>
        <UseBar {...person} />
      </td>
      <td className="actions">
        <Button
          look="quiet"
          icon={Gauge}
          aria-label={t('people.quotaNamed', { name })}
          act={() => ask({ what: 'quota', person })}
        />
        <ConfirmButton
          look="quiet"
          icon={KeyRound}
          aria-label={t('people.resetNamed', { name })}
          question={t('people.resetQuestion', { name })}
          consequence={t('people.resetText')}
          answer={t('people.reset')}
          act={reset}
        />
        <ConfirmButton
          look="quiet"
          icon={Trash2}
          aria-label={t('people.removeNamed', { name })}
          question={t('people.removeQuestion', { name })}
          consequence={t('people.removeText')}
          answer={t('common.remove')}
          act={remove}
        />
      </td>
    </tr>
  );
}

function People({ people, refresh }: { people: PersonSummary[] } & Pick<RowProps, 'refresh'>): ReactNode {
  const [asking, ask] = useState<Asking>();
  const take = ([file, ...more]: PickedFile[]): void => {
    if (!file) return;
    if (more.length > 0 || file.blob.size > CLASS_LIST_BYTES_MAX)
      throw new Refused({ code: 'not-a-class-list', message: '', detail: { file: file.name } });
    ask({ what: 'import', file });
  };
  useDrops({ title: t('people.dropHere'), take });
  const onClose = (): void => {
    ask(undefined);
    void refresh();
  };
  const common = { groups: groupsOf(people), onClose };
  const adders = (
    <>
      <Button icon={UserPlus} act={() => ask({ what: 'add' })}>
        {t('people.add')}
      </Button>
      <Button icon={FileUp} act={() => askForFiles('files').then(take)}>
        {t('people.import')}
      </Button>
    </>
  );
  return (
    <>
      <ListPage
        title={t('nav.people')}
        tools={
          <>
            <Button icon={Gauge} act={() => ask({ what: 'quota' })}>
              {t('people.quotas')}
            </Button>
            {adders}
          </>
        }
        above={<CodeSlips />}
        items={people}
        order={(a, b) => compareNames(a.name, b.name)}
        textOf={({ name, groups }) => [name, ...groups].join(' ')}
        headings={[
          t('account.name'),
          t('people.groups'),
          t('people.signIn'),
          t('account.storage'),
          t('data.actions'),
        ]}
        numeric={[]}
        empty={
          <Empty icon={Users} title={t('people.noneTitle')} text={t('people.noneText')}>
            {adders}
          </Empty>
        }
      >
        {(person) => <PersonRow key={person.id} {...{ person, ask, refresh }} />}
      </ListPage>
      {asking?.what === 'add' && <AddDialog {...common} />}
      {asking?.what === 'import' && <ImportDialog {...common} file={asking.file} />}
      {asking?.what === 'join' && <JoinDialog {...common} person={asking.person} />}
      {asking?.what === 'quota' && <QuotaDialog {...common} person={asking.person} />}
    </>
  );
}

export function PeoplePage(): ReactNode {
  const people = useCall('people', {}, { refreshInterval: REFRESH_MS });
  const refresh = (): Promise<unknown> => Promise.all([people.mutate(), refreshSession()]);
  return (
    <Answered to={people.data ? { ...people, error: undefined } : people}>
      {(found) => <People people={found} refresh={refresh} />}
    </Answered>
  );
}
