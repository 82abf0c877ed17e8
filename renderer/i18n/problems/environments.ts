import type { Wordings } from './wording.ts';

/** Packages: asking for them, fetching them, and installing them on a PC. */
export const environments: Wordings = {
  'bad-package': {
    field: 'packages',
    en: '<<“{name}” is not a package. >>Give names, with versions if you like: numpy, pandas=3',
    zh: '<<“{name}”不是软件包名。>>请填写名称，也可以带上版本，例如：numpy, pandas=3',
  },
  'packages-not-used': {
    field: 'packages',
    en: 'Packages are for Python jobs, Streaming jobs and commands.',
    zh: '只有 Python 作业、Streaming 作业和命令可以使用软件包。',
  },
  'no-solver': {
    field: 'packages',
    en: 'Packages need micromamba, mamba or conda on this PC, and LabReduce found none. Have one installed, such as with Miniforge. The other PCs need nothing.',
    zh: '使用软件包需要本机装有 micromamba、mamba 或 conda，但 LabReduce 没有找到。请安装其中之一（例如通过 Miniforge）。其他电脑无需安装。',
  },
  'unknown-package': {
    field: 'packages',
    en: 'No package “{name}” was found. Check its spelling and version.',
    zh: '找不到软件包“{name}”，请检查拼写和版本。',
  },
  'installing-packages': {
    en: 'Installing the job’s packages on {pcs}. Each PC does that once.',
    zh: '正在 {pcs} 上安装作业的软件包，每台电脑只需安装一次。',
  },
  'packages-unsolved': {
    field: 'packages',
    en: 'The packages could not be fetched. Check their names and versions, and this PC’s internet connection.<< {reason}>>',
    zh: '无法获取软件包。请检查名称和版本，以及本机能否上网。<<{reason}>>',
  },
  'unknown-environment': {
    en: 'This PC does not know that set of packages yet.',
    zh: '本机还没有这组软件包的记录。',
  },
  'environment-gone': {
    en: 'The job’s packages are no longer stored. Edit the job and run it, which fetches them again.',
    zh: '该作业的软件包已被删除。请编辑作业后再运行，届时会重新获取。',
  },
  'environment-platform': {
    en: 'These packages are for {platform}, so they cannot run on this PC.',
    zh: '这些软件包适用于 {platform}，无法在本机运行。',
  },
  'environment-not-installed': {
    en: 'The job’s packages could not be installed: {reason}',
    zh: '无法安装作业的软件包：{reason}',
  },
  'environment-no-room': {
    en: 'The job’s packages need more than the {freeBytes} that the PC can spare. Free some disk space, or have the disk limits raised in Settings.',
    zh: '作业的软件包所需空间超过了该电脑能提供的 {freeBytes}。请腾出磁盘空间，或在“设置”中放宽磁盘限制。',
  },
  'no-pc-of-platform': {
    en: 'Waiting for an up-to-date {platform} PC, which the job’s programs are for.',
    zh: '正在等待已更新的 {platform} 电脑，作业的程序只适用于该平台。',
  },
};
