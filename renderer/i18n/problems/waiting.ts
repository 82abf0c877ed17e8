import type { Wordings } from './wording.ts';

/** What a job waits for. */
export const waiting: Wordings = {
  'new-master': {
    en: 'Waiting for the PCs to tell the new master what they have done.',
    zh: '正在等待各电脑向新的主节点汇报已完成的工作。',
  },
  'saving-result': {
    en: 'Saving the result on the PCs that keep it.',
    zh: '正在把结果存到负责保存的电脑上。',
  },
  'holders-offline': {
    en: 'Waiting for {pcs} to come on, since part of the data is stored there.',
    zh: '正在等待 {pcs} 上线，作业的部分数据存放在那里。',
  },
  'no-good-copy': {
    en: 'Waiting for a good copy of part of the data<<: none on {pcs} can be read>>. If this lasts, store the input again.',
    zh: '正在等待一份完好的数据副本<<：{pcs} 上的都无法读取>>。如果一直如此，请重新存入输入数据。',
  },
  'task-held': {
    en: '{pcs} went down while running one task, so it is held back for {minutes} min. If the job brings PCs down, cancel it.',
    zh: '{pcs} 在运行同一个任务时宕机，该任务已暂缓，将在 {minutes} 分钟后重试。如果是此作业导致宕机，请取消它。',
  },
  'output-unreachable': {
    en: 'Waiting for the map output of {pc}, which other PCs cannot reach. If this lasts, check its connections in Settings there.',
    zh: '正在等待 {pc} 的映射输出，其他电脑无法连接到它。如果一直如此，请在那台电脑上运行诊断。',
  },
  'slots-busy': {
    en: 'Waiting for a free slot. Other jobs using them: {jobs}.',
    zh: '正在等待空闲槽位：另有 {jobs} 个作业正在使用。',
  },
  'slots-busy-nearby': {
    en: 'Waiting for a free slot on a PC that suits its next task.',
    zh: '正在等待适合下一个任务的电脑空出槽位。',
  },
  shuffling: {
    en: 'Moving map output to the reducers.',
    zh: '正在把映射输出传给归约任务。',
  },
  'waiting-for-disk': {
    en: 'Waiting for disk space: {pc} needs {neededBytes} and has {freeBytes}. Delete a dataset, free some space, or add a PC.',
    zh: '正在等待磁盘空间：{pc} 需要 {neededBytes}，仅剩 {freeBytes}。请删除数据集、腾出空间或添加电脑。',
  },
  'programs-not-allowed': {
    en: 'Waiting for a PC that may run programs. The doctor in a PC’s Settings says what its sandbox needs.',
    zh: '正在等待可以运行程序的电脑。在电脑的“设置”中运行检查，可查看其沙箱缺少什么。',
  },
  'programs-missing': {
    en: 'Waiting for a PC that has {programs}. Install it for all users, or add its folder to “Program folders” in Settings.',
    zh: '正在等待装有 {programs} 的电脑。请为所有用户安装它，或在“设置”中把它所在的文件夹加入“程序文件夹”。',
  },
  'pcs-in-use': {
    en: 'Waiting until nobody is using {pcs}.',
    zh: '正在等待 {pcs} 无人使用。',
  },
  'pcs-outside-hours': {
    en: 'Waiting for working hours. {pc} resumes work in about {waitMs} ({time} by its clock).',
    zh: '正在等待工作时段。{pc} 约 {waitMs}后恢复工作（该机时间 {time}）。',
  },
  'pcs-paused-for-now': {
    en: 'Waiting for a pause to end. {pc} resumes work in about {waitMs} ({time} by its clock).',
    zh: '正在等待暂停结束。{pc} 约 {waitMs}后恢复工作（该机时间 {time}）。',
  },
  'pcs-on-battery': {
    en: 'Waiting for {pcs} to be plugged in.',
    zh: '正在等待 {pcs} 接通电源。',
  },
  'pcs-low-memory': {
    en: 'Waiting for memory to come free on {pcs}.',
    zh: '正在等待 {pcs} 空出内存。',
  },
  'pcs-paused': {
    en: 'Waiting for a PC: every one that is on is paused, draining or without slots.',
    zh: '正在等待可用的电脑：在线的电脑都已暂停、正在迁出或没有槽位。',
  },
  'pcs-failing': {
    en: 'A task keeps failing on {pc}, so it waits for another PC: {error}',
    zh: '某个任务在 {pc} 上反复失败，正在等待其他电脑：{error}',
  },
  'pcs-connecting': {
    en: 'Waiting for {pcs} to report to the master.',
    zh: '正在等待 {pcs} 向主节点报到。',
  },
  'pcs-need-update': {
    en: 'Waiting for a PC with a newer LabReduce, which this job needs.',
    zh: '正在等待装有新版 LabReduce 的电脑：此作业需要新版本。',
  },
  'master-needs-update': {
    en: 'Waiting for LabReduce to be updated on the master, {pc}: this job comes from a newer version.',
    zh: '正在等待主节点 {pc} 更新 LabReduce：此作业来自更新的版本。',
  },
  'input-unknown': {
    en: 'Waiting for the master to learn of this job’s input. Switch on the PC that stored it.',
    zh: '正在等待主节点获知此作业的输入。请打开存入该数据的电脑。',
  },
};
