import { win32 } from 'node:path';
import { escapeXml, type Installation, type ServicePlan, type Step } from './steps.ts';

// By id, because their names differ with the language of Windows.
const LOCAL_SERVICE = 'S-1-5-19';
const SYSTEM = 'S-1-5-18';
const ADMINISTRATORS = 'S-1-5-32-544';
const USERS = 'S-1-5-32-545';

const NAME = 'LabReduce';
const RUN_KEY = String.raw`HKLM\Software\Microsoft\Windows\CurrentVersion\Run`;

/** A task has no environment of its own, so cmd sets it. The repeating triggers restart a node that died. */
function task({ runtime, cli, serviceHome }: Installation): string {
  const command = `/d /s /c "set ELECTRON_RUN_AS_NODE=1&& "${runtime}" "${cli}" node --home "${serviceHome}""`;
  const everyMinute = '<Repetition><Interval>PT1M</Interval></Repetition>';
  return `<?xml version="1.0" encoding="UTF-16"?>
<Task version="1.2" xmlns="http://schemas.microsoft.com/windows/2004/02/mit/task">
  <Triggers>
    <BootTrigger>${everyMinute}</BootTrigger>
    <RegistrationTrigger>${everyMinute}</RegistrationTrigger>
  </Triggers>
  <Principals>
    <Principal id="Node"><UserId>${LOCAL_SERVICE}</UserId><RunLevel>LeastPrivilege</RunLevel></Principal>
  </Principals>
  <Settings>
    <MultipleInstancesPolicy>IgnoreNew</MultipleInstancesPolicy>
    <DisallowStartIfOnBatteries>false</DisallowStartIfOnBatteries>
    <StopIfGoingOnBatteries>false</StopIfGoingOnBatteries>
    <ExecutionTimeLimit>PT0S</ExecutionTimeLimit>
    <Priority>5</Priority>
  </Settings>
  <Actions Context="Node">
    <Exec><Command>%SystemRoot%\\System32\\cmd.exe</Command><Arguments>${escapeXml(command)}</Arguments></Exec>
  </Actions>
</Task>
`;
}

/** Any user may make a folder in ProgramData first, so its owner and its rights are set afresh. */
function lockedFolder(folder: string, ...grants: string[]): Step[] {
  const all = [`*${SYSTEM}:(OI)(CI)F`, `*${ADMINISTRATORS}:(OI)(CI)F`, ...grants];
  return [
    { folder },
    { run: ['icacls', folder, '/setowner', `*${ADMINISTRATORS}`] },
    { run: ['icacls', folder, '/reset'] },
    { run: ['icacls', folder, '/inheritance:r', '/grant:r', ...all] },
  ];
}

/** Windows ignores file modes, so a file that every user must read is opened to them by name. */
export const shareStep = (path: string): Step => ({ run: ['icacls', path, '/grant', `*${USERS}:R`] });

export function windowsPlan(installation: Installation): ServicePlan {
  const { runtime, serviceHome, settingsFolder, settingsFile, desktop } = installation;
  const taskFile = win32.join(settingsFolder, 'task.xml');
  const giveFolder = (folder: string): Step[] => lockedFolder(folder, `*${LOCAL_SERVICE}:(OI)(CI)F`);
  const atLogin: Step = { run: ['reg', 'add', RUN_KEY, '/v', NAME, '/d', `"${runtime}" --hidden`, '/f'] };
  return {
    prepare: [
      // Users may list this folder, but not read what is in it.
      ...lockedFolder(settingsFolder, `*${LOCAL_SERVICE}:(OI)(CI)RX`, `*${USERS}:RX`),
      ...giveFolder(serviceHome),
    ],
    giveFolder,
    register: [
      { run: ['icacls', settingsFile, '/reset'] },
      { write: taskFile, content: Buffer.from(`\ufeff${task(installation)}`, 'utf16le') },
      { run: ['schtasks', '/Create', '/TN', NAME, '/XML', taskFile, '/F'] },
      { remove: taskFile },
      ...(desktop ? [atLogin] : []),
    ],
    start: [{ run: ['schtasks', '/Run', '/TN', NAME] }],
    stop: [
      { run: ['schtasks', '/Change', '/TN', NAME, '/DISABLE'], optional: true },
      // Ending the task would end cmd and leave the node, which is its child.
      { run: ['powershell', '-NoProfile', '-Command', endNodeScript(serviceHome)], optional: true },
      { run: ['schtasks', '/End', '/TN', NAME], optional: true },
    ],
    unregister: [
      { run: ['schtasks', '/Delete', '/TN', NAME, '/F'], optional: true },
      { run: ['reg', 'delete', RUN_KEY, '/v', NAME, '/f'], optional: true },
    ],
    purge: [],
  };
}

function endNodeScript(serviceHome: string): string {
  const home = `'${serviceHome.replaceAll("'", "''")}'`;
  const isNode = `$_.ProcessId -ne $PID -and $_.CommandLine -like '*cli.mjs* node --home *' -and $_.CommandLine.Contains(${home})`;
  return `Get-CimInstance Win32_Process | Where-Object { ${isNode} } | ForEach-Object { taskkill /F /T /PID $_.ProcessId }`;
}
