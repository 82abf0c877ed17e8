// The pages about people: signing in, sharing, the admin's list, and hand-ins.
// This one says who is using the window and what they store.
import { useEffect, type ReactNode } from 'react';
import { Link } from 'wouter';
import { useCall } from '../api/client.ts';
import { useLive } from '../api/live.ts';
import { DeleteIcon } from '../data/dataset-actions.tsx';
import { formatBytes, formatDuration, formatList } from '../i18n/format.ts';
import { t } from '../i18n/index.ts';
import { Answered, Card } from '../parts/display.tsx';
import { idleMsOf } from './idle-sign-out.tsx';
import { SignInForm } from './sign-in-form.tsx';
import { UseBar } from './use-bar.tsx';

const LARGEST_MAX = 10;

function Storage(): ReactNode {
  const datasets = useLive((live) => live.datasets);
  const session = useCall('session', {});
  const { mutate } = session;
  useEffect(() => void mutate(), [datasets, mutate]);
  const largest = datasets
    .filter(({ mine }) => mine)
    .sort((a, b) => b.bytes - a.bytes)
    .slice(0, LARGEST_MAX);
  return (
    <Card title={t('account.storage')}>
      <Answered to={session}>{(use) => <UseBar {...use} />}</Answered>
      {largest.length > 0 && (
        <>
          <h3>{t('account.largest')}</h3>
          <ul className="entries">
            {largest.map((dataset) => (
              <li key={dataset.id}>
                <Link className="grow clip" href={`/data/${dataset.id}`}>
                  {dataset.title}
                </Link>
                <span className="number muted">{formatBytes(dataset.bytes)}</span>
                <DeleteIcon dataset={dataset} />
              </li>
            ))}
          </ul>
        </>
      )}
    </Card>
  );
}

export function AccountPage(): ReactNode {
  const { person, signedIn, groups, hasPeople, quotaBytes } = useLive((live) => live.session);
  if (!signedIn) {
    return (
      <div className="page narrow">
        {hasPeople && <SignInForm />}
        {(!hasPeople || quotaBytes !== null) && <Storage />}
      </div>
    );
  }
  return (
    <div className="page narrow">
      <section className="card">
        <header className="row">
          <div className="grow">
            <h1 className="clip">{person.name}</h1>
            {groups.length > 0 && <p className="muted">{t('account.in', { groups: formatList(groups) })}</p>}
          </div>
        </header>
        <p className="muted">{t('account.signOutText', { time: formatDuration(idleMsOf(signedIn)) })}</p>
      </section>
      <Storage />
    </div>
  );
}
