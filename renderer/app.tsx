// The UI, which is the same in a browser and in the desktop app. This file holds its routes.
// It reaches the node only through api/, and takes only types from core/.
import { KeyRound } from 'lucide-react';
import { useEffect, useRef, type ReactNode } from 'react';
import { Redirect, Route, Router, Switch } from 'wouter';
import { useHashLocation } from 'wouter/use-hash-location';
import type { Session } from '../core/api/contract/calls.ts';
import { hasArrived, refreshSession, useLive } from './api/live.ts';
import { DataPage, DatasetPage } from './data/data-page.tsx';
import { t } from './i18n/index.ts';
import { JobPage } from './job/job-page.tsx';
import { JobsPage } from './job/jobs-page.tsx';
import { MapPage } from './map/map-page.tsx';
import { Empty, Loading, Notice } from './parts/display.tsx';
import { dismissToast, useToast } from './parts/toasts.ts';
import { AccountPage } from './people/account-page.tsx';
import { HandInsPage } from './people/hand-ins-page.tsx';
import { IdleSignOut } from './people/idle-sign-out.tsx';
import { PeoplePage } from './people/people-page.tsx';
import { usePreferences } from './preferences.ts';
import { FirstRunPage } from './settings/cluster/first-run-page.tsx';
import { SettingsPage } from './settings/settings-page.tsx';
import { Notifications } from './shell/notifications.tsx';
import { ErrorBoundary } from './shell/error-boundary.tsx';
import { TopBar } from './shell/top-bar.tsx';
import { findDrafts } from './workbench/draft/draft-store.ts';
import { DropAnywhere } from './workbench/files/drop-anywhere.tsx';
import { NewDraft, WorkbenchPage } from './workbench/workbench-page.tsx';

const SESSION_REFRESH_MS = 10_000;

function Pages(): ReactNode {
  const admin = useLive(({ session }) => session.admin);
  return (
    <Switch>
      <Route path="/" component={MapPage} />
      <Route path="/new" component={NewDraft} />
      <Route path="/new/:id">{({ id }) => <WorkbenchPage id={id} />}</Route>
      <Route path="/jobs" component={JobsPage} />
      <Route path="/jobs/:id">{({ id }) => <JobPage id={id} />}</Route>
      <Route path="/data" component={DataPage} />
      <Route path="/data/:id">{({ id }) => <DatasetPage id={id} />}</Route>
      <Route path="/hand-ins" component={HandInsPage} />
      {admin && <Route path="/people" component={PeoplePage} />}
      <Route path="/account" component={AccountPage} />
      <Route path="/settings" component={SettingsPage} />
      <Redirect to="/" replace />
    </Switch>
  );
}

export function App(): ReactNode {
  // Components look up their text as they render, so rendering this one again changes the language everywhere.
  usePreferences((preferences) => preferences.language);
  const link = useLive((live) => live.link);
  const arrived = useLive(hasArrived) && link !== 'locked';
  const firstRun = useLive((live) => arrived && live.session.needsCluster);
  const session = useLive((live): Session | undefined => live.session);
  const [path] = useHashLocation();
  const main = useRef<HTMLElement>(null);
  useEffect(() => {
    main.current!.scrollTo(0, 0);
    if ('problem' in (useToast.getState().toast ?? {})) dismissToast();
    // Move the focus to the new page, or the keyboard would start again from the top of the window.
    if (document.activeElement === document.body && path !== '/') main.current!.focus();
  }, [path]);
  useEffect(() => {
    if (link !== 'open') return undefined;
    void findDrafts();
    const timer = setInterval(() => document.hidden || refreshSession(), SESSION_REFRESH_MS);
    return () => clearInterval(timer);
  }, [link]);
  return (
    <Router hook={useHashLocation}>
      <TopBar navigates={arrived && !firstRun} />
      {link === 'reconnecting' && (
        <Notice tone="warn">{t(arrived ? 'link.reconnecting' : 'link.absent')}</Notice>
      )}
      <main ref={main} tabIndex={-1} className={link === 'reconnecting' ? 'stale' : undefined}>
        {link === 'locked' && <Empty icon={KeyRound} title={t('link.locked')} text={t('link.lockedText')} />}
        {link !== 'locked' && !arrived && <Loading>{t('link.connecting')}</Loading>}
        {arrived && <ErrorBoundary key={path}>{firstRun ? <FirstRunPage /> : <Pages />}</ErrorBoundary>}
      </main>
      <Notifications />
      {arrived && <DropAnywhere />}
      {session?.signedIn && <IdleSignOut person={session.person.id} signedIn={session.signedIn} />}
    </Router>
  );
}
