import { UNREACHABLE_PROGRAM, type Installation, type ServicePlan, type Step } from './steps.ts';
import { privateFolder, protectSettings, serviceFolders } from './unix-folders.ts';

const ACCOUNT = 'labreduce';
const UNIT = 'labreduce.service';
const UNIT_FILE = `/etc/systemd/system/${UNIT}`;
const SLICE_FILE = '/etc/systemd/system/labreduce.slice';
const AUTOSTART_FILE = '/etc/xdg/autostart/labreduce.desktop';

const quoted = (word: string): string => JSON.stringify(word).replaceAll('%', '%%');

// Weights count only between siblings, so the service needs a slice of its own beside user.slice.
const SLICE = `[Unit]
Description=LabReduce, behind every other program

[Slice]
CPUWeight=5
IOWeight=5
`;

function unit({ runtime, cli, serviceHome, desktop }: Installation): string {
  return `[Unit]
Description=LabReduce node
After=network.target local-fs.target
StartLimitIntervalSec=0

[Service]
User=${ACCOUNT}
ExecStart=${[runtime, cli, 'node', '--home', serviceHome].map(quoted).join(' ')}
${desktop ? 'Environment=ELECTRON_RUN_AS_NODE=1\n' : ''}Restart=always
RestartSec=3
Slice=labreduce.slice
KillMode=mixed
OOMScoreAdjust=500
OOMPolicy=continue
LimitNOFILE=65536
NoNewPrivileges=yes
PrivateTmp=yes
ProtectSystem=full
# The sandbox makes namespaces and mounts a /proc of its own.
RestrictNamespaces=no
ProtectKernelTunables=no
TasksMax=16384

[Install]
WantedBy=multi-user.target
`;
}

const autostart = ({ runtime }: Installation): string => `[Desktop Entry]
Type=Application
Name=LabReduce
Exec=${quoted(runtime)} --hidden
NoDisplay=true
`;

/** `booted` is false while a disk image is being made, when units can be enabled but not started. */
export function systemdPlan(installation: Installation, booted: boolean): ServicePlan {
  const { runtime, cli, serviceHome, desktop } = installation;
  const live = (...args: string[]): Step[] => (booted ? [{ run: ['systemctl', ...args] }] : []);
  const addAccount = `id ${ACCOUNT} || useradd --system --user-group --home-dir ${serviceHome} --shell /usr/sbin/nologin ${ACCOUNT}`;
  return {
    // Only an administrator can write where these folders are.
    check: [],
    prepare: [
      { run: ['sh', '-c', addAccount] },
      {
        run: ['runuser', '-u', ACCOUNT, '--', 'test', '-x', runtime, '-a', '-r', cli],
        failure: UNREACHABLE_PROGRAM,
      },
      ...serviceFolders(ACCOUNT, installation),
    ],
    giveFolder: (folder) => privateFolder(ACCOUNT, folder),
    register: [
      ...protectSettings(ACCOUNT, installation),
      { write: SLICE_FILE, content: SLICE },
      { write: UNIT_FILE, content: unit(installation) },
      ...(desktop ? [{ write: AUTOSTART_FILE, content: autostart(installation) }] : []),
      { run: ['systemctl', 'enable', UNIT], failure: 'The service needs systemd.' },
      ...live('daemon-reload'),
    ],
    start: live('start', UNIT),
    stop: live('stop', UNIT).map((step) => ({ ...step, optional: true })),
    unregister: [
      { run: ['systemctl', 'disable', UNIT], optional: true },
      ...[UNIT_FILE, SLICE_FILE, AUTOSTART_FILE].map((remove) => ({ remove })),
      ...live('daemon-reload'),
    ],
    purge: [{ run: ['userdel', ACCOUNT], optional: true }],
  };
}
