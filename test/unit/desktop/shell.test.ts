import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { PassThrough } from 'node:stream';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { APP_ID, runShell } from '../../../main/desktop/shell.ts';
import type { NodeWatcher } from '../../../main/desktop/supervisor.ts';
import { electronStandIn } from '../../support/electron-stand-in.ts';

const URL = 'http://127.0.0.1:5000/#token=a';

beforeEach(() => void vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] }));
afterEach(() => void vi.useRealTimers());

function fakeNode() {
  const node = {
    posts: [] as [string, any][],
    state: { slots: 2, availability: 'free', reason: null as string | null, working: false },
    events: undefined as PassThrough | undefined,
    call: async () => ({ person: { id: 'me' } }),
    post: async (name: string, input: object) => (node.posts.push([name, input]), { ...node.state }),
    stream: (_name: string, { signal }: { signal: AbortSignal }) =>
      (node.events = new PassThrough({ signal })),
    send: (event: string, data: unknown) =>
      node.events!.write(`event: ${event}\ndata: ${JSON.stringify(data)}\n\n`),
  };
  return node;
}

async function launch({ hidden = false, ...options }: any = {}) {
  const { electron, seen } = electronStandIn(options);
  const node = fakeNode();
  const supervised = { watcher: undefined as NodeWatcher | undefined, stopped: false };
  await runShell(electron, {
    hidden,
    supervise(watcher) {
      supervised.watcher = watcher;
      return { [Symbol.asyncDispose]: async () => void (supervised.stopped = true) };
    },
  });
  supervised.watcher?.onNode(node as any, URL);
  const click = (label: string) => (seen.trayMenu.find((item) => item.label === label)!.click as any)();
  return { electron, seen, node, supervised, click };
}

test('a second copy quits, and brings the first one forward', async () => {
  const second = await launch({ firstInstance: false });
  expect([second.seen.ended, second.seen.windows, second.supervised.watcher]).toEqual([
    'quit',
    [],
    undefined,
  ]);
  const { electron, seen } = await launch();
  seen.windows[0]!.minimized = true;
  electron.app.fire('second-instance', {}, []);
  expect(seen.windows).toMatchObject([{ minimized: false }]);
});

test('closing the window leaves the node running, and quitting stops it first', async () => {
  const { electron, seen, supervised, click } = await launch();
  seen.windows[0]!.fire('closed');
  expect(electron.app.events.listenerCount('window-all-closed')).toBe(1);
  expect(supervised.stopped).toBe(false);
  click('Open LabReduce');
  expect(seen.windows[1]).toMatchObject({
    urls: [URL],
    options: { name: 'main', windowStatePersistence: true },
  });
  expect(electron.app.fire('will-quit')).toBe(true);
  await expect.poll(() => seen.ended).toBe('exit');
  expect(supervised.stopped).toBe(true);
});

test('the page is sandboxed, stays on the node and gets no device', async () => {
  const { electron, seen } = await launch();
  const { options, webContents } = seen.windows[0]!;
  expect(options!.webPreferences).toMatchObject({
    sandbox: true,
    contextIsolation: true,
    nodeIntegration: false,
  });
  for (const event of ['will-navigate', 'will-redirect']) {
    const urls = [
      'http://127.0.0.1:5000/api/download',
      'http://127.0.0.1:50001/',
      'file:///dropped.csv',
      'x',
    ];
    expect(urls.map((url) => webContents.fire(event, { url }))).toEqual([false, true, true, true]);
  }
  expect(webContents.openHandler!({} as any)).toEqual({ action: 'deny' });
  const { check, request } = electron.session.defaultSession as any;
  expect(check(null, 'clipboard-sanitized-write', 'http://127.0.0.1:5000/')).toBe(true);
  expect(check(null, 'clipboard-sanitized-write', 'http://127.0.0.1:5001/')).toBe(false);
  const answer = vi.fn();
  request(null, 'media', answer, { requestingUrl: URL });
  expect(answer).toHaveBeenCalledWith(false);
});

test('a restarted node is loaded, and a failure is told once the window is open', async () => {
  const { seen, supervised, click } = await launch({ hidden: true });
  supervised.watcher!.onFailure('The port is taken.');
  expect([seen.windows, seen.dialogs]).toEqual([[], []]);
  click('Open LabReduce');
  expect(seen.dialogs).toMatchObject([{ detail: 'The port is taken.' }]);
  supervised.watcher!.onNode(fakeNode() as any, 'http://127.0.0.1:6000/#token=b');
  expect(seen.windows[0]!.urls).toEqual([URL, 'http://127.0.0.1:6000/#token=b']);
});

test('idle time, battery and sleep reach the node, and the PC is kept awake only for tasks', async () => {
  const { electron, seen, node } = await launch();
  const reported = async (idleSeconds: number) => {
    seen.idleSeconds = idleSeconds;
    await vi.advanceTimersByTimeAsync(1000);
    return node.posts.at(-1)![1];
  };
  expect((await reported(0)).idleSeconds).toBeGreaterThan(1e6);
  seen.onBattery = node.state.working = true;
  await reported(7);
  expect(await reported(0)).toEqual({ idleSeconds: 0, onBattery: true, sleeping: false });
  expect(seen.blockers.size).toBe(1);
  node.state.working = false;
  electron.powerMonitor.fire('suspend');
  expect(node.posts.at(-1)![1].sleeping).toBe(true);
  electron.powerMonitor.fire('resume');
  expect((await reported(1)).sleeping).toBe(false);
  expect(seen.blockers.size).toBe(0);
});

test("the tray pauses and resumes, in the user's language", async () => {
  const { seen, node, click } = await launch({ locale: 'zh-CN' });
  click('暂停一小时');
  node.state.reason = 'paused';
  await vi.advanceTimersByTimeAsync(1000);
  expect(seen.trayMenu[0]!.label).toBe('已暂停');
  click('继续');
  expect(node.posts.filter(([name]) => name === 'pauseHere').map(([, input]) => input.minutes)).toEqual([
    60, 0,
  ]);
});

test("only one's own job moves the taskbar and is announced, even after the window closes", async () => {
  const { seen, node } = await launch();
  const job = (id: string, owner: string, state: string) => ({
    id,
    name: `job ${id}`,
    owner: { id: owner },
    state,
  });
  await expect.poll(() => node.events).toBeDefined();
  node.send('jobs', [job('a', 'me', 'running'), job('b', 'you', 'running'), job('old', 'me', 'failed')]);
  node.send('activity', {
    jobs: [
      { id: 'a', fraction: 0.25 },
      { id: 'b', fraction: 0.9 },
    ],
  });
  await expect.poll(() => seen.windows[0]!.progress).toBe(0.25);
  seen.windows[0]!.fire('closed');
  node.send('jobs', [job('a', 'me', 'succeeded'), job('b', 'you', 'failed')]);
  await expect.poll(() => node.events!.destroyed).toBe(true);
  expect(seen.notifications.map(({ options }) => options)).toEqual([
    { title: 'Job finished', body: 'job a' },
  ]);
  seen.notifications[0]!.fire('click');
  await expect.poll(() => seen.windows[1]!.webContents.scripts).toEqual(['location.hash = "#/jobs/a"']);
});

test('a job of somebody who has signed in is never announced', async () => {
  const { seen, supervised } = await launch();
  const node = { ...fakeNode(), call: async () => ({ person: { id: 'me' }, signedIn: { window: false } }) };
  const job = (state: string) => `event: jobs\ndata: [{"id":"a","owner":{"id":"me"},"state":"${state}"}]\n\n`;
  let heard = false;
  async function* stream() {
    yield* [job('running'), job('succeeded')].map((event) => Buffer.from(event));
    heard = true;
  }
  supervised.watcher!.onNode(undefined);
  supervised.watcher!.onNode({ ...node, stream } as any);
  seen.windows[0]!.focused = false;
  await expect.poll(() => heard).toBe(true);
  expect(seen.notifications).toEqual([]);
  supervised.watcher!.onNode(undefined);
});

test('a download asks where to save, and says when it broke off', async () => {
  const { electron, seen } = await launch();
  const item = { getFilename: () => 'words.csv', setSaveDialogOptions: vi.fn(), on: vi.fn() };
  electron.session.defaultSession.fire('will-download', {}, item);
  expect(item.setSaveDialogOptions).toHaveBeenCalledWith({ defaultPath: join('/downloads', 'words.csv') });
  for (const state of ['completed', 'cancelled', 'interrupted']) item.on.mock.calls[0]![1]({}, state);
  expect(seen.dialogs).toMatchObject([{ message: 'The file was not saved', detail: 'words.csv' }]);
});

test("notifications carry the installer's app id", () => {
  expect(readFileSync('electron-builder.yml', 'utf8')).toContain(`appId: ${APP_ID}\n`);
});
