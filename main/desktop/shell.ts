import { join } from 'node:path';
import type { JobSummary } from '../../core/api/contract/calls.ts';
import type { Connection } from '../../core/api/client/connection.ts';
import { builtPath } from '../../core/installed.ts';
import { reportSessionSignals, type WorkState } from './session-signals.ts';
import type { Electron } from './electron.ts';
import { applicationMenu, describeState, jobRoute, trayMenu, type Actions } from './menus.ts';
import { OwnJobs } from './own-jobs.ts';
import type { NodeWatcher } from './supervisor.ts';
import { MainWindow } from './window.ts';
import { wordsFor, type Words } from './words.ts';

/** The same as `appId` in electron-builder.yml, or Windows shows no notifications. */
export const APP_ID = 'org.labreduce.app';

export interface ShellOptions {
  /** Start in the tray alone, as at login. */
  hidden: boolean;
  supervise(watcher: NodeWatcher): AsyncDisposable;
}

/** Must not be awaited at the top level of the app, as Electron gets ready only after that has run. */
export async function runShell(electron: Electron, options: ShellOptions): Promise<void> {
  const { app } = electron;
  // Run from a checkout, the app would share its lock and its storage with every other nameless one.
  app.setPath('userData', join(app.getPath('appData'), 'LabReduce Desktop'));
  if (!app.requestSingleInstanceLock()) return app.quit();
  if (process.platform === 'win32') app.setAppUserModelId(APP_ID);
  // Without a listener, closing the window would quit and take the PC out of the cluster.
  app.on('window-all-closed', () => {});
  await app.whenReady();
  const running = startDesktop(electron, options);
  app.on('will-quit', (event) => {
    event.preventDefault();
    void running.disposeAsync().finally(() => app.exit());
  });
}

function startDesktop(electron: Electron, options: ShellOptions): AsyncDisposableStack {
  const { app, dialog, Menu } = electron;
  const words = wordsFor(app.getLocale());
  const stack = new AsyncDisposableStack();
  let node: Connection | undefined;
  let startFailure: string | undefined;

  const window: MainWindow = new MainWindow(electron, words, () => jobs.reconsider());
  const showStartFailure = (): void => {
    if (startFailure === undefined || !window.isOpen) return;
    void dialog.showMessageBox({ type: 'error', message: words.startFailure, detail: startFailure });
  };
  const actions: Actions = {
    open(route) {
      window.open(route);
      showStartFailure();
    },
    pause: (minutes) => void node?.post('pauseHere', { minutes }).catch(() => {}),
  };
  const notify = notifier(electron, words, actions);
  const jobs = new OwnJobs({
    node: () => node,
    wanted: () => window.isOpen,
    onProgress: (fraction) => window.showProgress(fraction),
    onEnd: (job) => window.isFocused || notify(job),
  });

  Menu.setApplicationMenu(Menu.buildFromTemplate(applicationMenu(words, actions)));
  stack.use(reportSessionSignals(electron, () => node, showTray(electron, words, actions)));
  stack.use(
    options.supervise({
      onNode(connection, uiUrl) {
        node = connection;
        startFailure = undefined;
        if (uiUrl) window.pointAt(uiUrl);
        jobs.reconsider();
      },
      onFailure(message) {
        startFailure = message;
        showStartFailure();
      },
    }),
  );
  app.on('second-instance', (_event, args) => args.includes('--hidden') || actions.open());
  app.on('activate', () => actions.open());
  if (!options.hidden) actions.open();
  return stack;
}

function showTray({ Menu, Tray }: Electron, words: Words, actions: Actions): (state?: WorkState) => void {
  const tray = new Tray(builtPath('../packaging/icons/tray.png'));
  // On macOS a click opens the menu.
  if (process.platform !== 'darwin') tray.on('click', () => actions.open());
  const show = (state?: WorkState): void => {
    tray.setToolTip(`LabReduce: ${describeState(words, state)}`);
    tray.setContextMenu(Menu.buildFromTemplate(trayMenu(words, state, actions)));
  };
  show();
  return show;
}

function notifier({ Notification }: Electron, words: Words, actions: Actions): (job: JobSummary) => void {
  // A notification that has been collected as garbage no longer hears its click.
  const shown = new Set<object>();
  return ({ id, name, state }) => {
    if (state === 'running') return;
    const notification = new Notification({ title: words[state], body: name });
    shown.add(notification);
    notification.on('click', () => actions.open(jobRoute(id)));
    notification.on('close', () => shown.delete(notification));
    notification.show();
  };
}
