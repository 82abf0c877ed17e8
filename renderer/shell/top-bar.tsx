// This folder is the frame around every page: the top bar, the floating notifications
// and the error boundary.
import {
  CircleUser,
  Database,
  History,
  Inbox,
  Languages,
  LayoutGrid,
  LogIn,
  LogOut,
  Moon,
  Plus,
  Settings,
  Sun,
  Users,
} from 'lucide-react';
import type { ReactNode } from 'react';
import { Link, useLocation } from 'wouter';
import { signOut } from '../api/identity.ts';
import { useLive } from '../api/live.ts';
import { t } from '../i18n/index.ts';
import { Button } from '../parts/controls.tsx';
import { usePalette, usePreferences } from '../preferences.ts';

const PAGES = [
  ['', 'map', LayoutGrid],
  ['new', 'new', Plus],
  ['jobs', 'jobs', History],
  ['data', 'data', Database],
  ['hand-ins', 'handIns', Inbox],
  ['people', 'people', Users],
  ['settings', 'settings', Settings],
] as const;

function Navigation(): ReactNode {
  const section = useLocation()[0].split('/')[1];
  const people = useLive(({ session }) => session.admin);
  const handIns = useLive(({ session, datasets }) => session.hasPeople || datasets.some(({ mine }) => !mine));
  const shown: Record<string, boolean> = { people, handIns };
  return (
    <nav>
      {PAGES.filter(([, name]) => shown[name] ?? true).map(([path, name, Icon]) => (
        <Link
          key={name}
          href={`/${path}`}
          className="button quiet"
          aria-current={path === section ? 'page' : undefined}
        >
          <Icon />
          {t(`nav.${name}`)}
        </Link>
      ))}
    </nav>
  );
}

/** Nothing, in a room where nobody can sign in and no quota is set. */
function Account(): ReactNode {
  const { person, signedIn, hasPeople, quotaBytes } = useLive((live) => live.session);
  if (!signedIn && !hasPeople && quotaBytes === null) return null;
  const asks = !signedIn && hasPeople;
  return (
    <>
      <Link href="/account" className={asks ? 'button' : 'button quiet who'}>
        {asks ? <LogIn /> : <CircleUser />}
        <span className="clip">{asks ? t('account.signIn') : person.name}</span>
      </Link>
      {signedIn && (
        <Button look="quiet" icon={LogOut} act={() => signOut('asked')}>
          {t('account.signOut')}
        </Button>
      )}
    </>
  );
}

export function TopBar({ navigates }: { navigates: boolean }): ReactNode {
  const dark = usePalette((palette) => palette.dark);
  const other = usePreferences(({ language }) => (language === 'en' ? 'zh' : 'en'));
  return (
    <header className="top">
      <span className="brand">
        <img src="/logo.svg" alt="" />
        LabReduce
      </span>
      {navigates && <Navigation />}
      <span className="grow" />
      {navigates && <Account />}
      <Button
        look="quiet"
        icon={Languages}
        lang={other}
        act={() => usePreferences.setState({ language: other })}
      >
        {other === 'zh' ? '中文' : 'English'}
      </Button>
      <Button
        look="quiet"
        icon={dark ? Sun : Moon}
        aria-label={t(dark ? 'nav.toLight' : 'nav.toDark')}
        act={() => usePreferences.setState({ theme: dark ? 'light' : 'dark' })}
      />
    </header>
  );
}
