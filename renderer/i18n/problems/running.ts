import type { Wordings } from './wording.ts';

/** Why a job is not started, or a task does not finish. */
export const running: Wordings = {
  'too-many-tasks': {
    en: 'This job would have {tasks} tasks, and the limit is {limit}. Use fewer reducers, or run it on part of the data.',
    zh: '此作业会分成 {tasks} 个任务，上限是 {limit}。请减少归约任务，或只处理一部分数据。',
    field: 'reducers',
  },
  'duckdb-missing': {
    en: 'Tables need the package {name}, which a PC lacks. Install LabReduce there again.',
    zh: '处理表格需要软件包 {name}，但有一台电脑缺少它。请在那台电脑上重新安装 LabReduce。',
  },
  'stages-too-wide': {
    en: 'This job needs too many tasks at once. Give each task more memory, or run it on part of the data.',
    zh: '此作业需要的任务过多。请增加每个任务的内存，或只处理部分数据。',
  },
  'shuffle-too-wide': {
    en: '{maps} maps with {reducers} reducers are too many together. Use fewer reducers.',
    zh: '{maps} 个映射任务乘以 {reducers} 个归约任务超出了上限，请减少归约任务。',
    field: 'reducers',
  },
  'own-queue-full': {
    en: 'You have as many unfinished jobs as one person may. Wait for some to end, or cancel them.',
    zh: '你未完成的作业已达上限。请等一些作业结束，或取消一些。',
  },
  'queue-full': {
    en: 'The room has as many unfinished jobs as it can take. Try again when some have ended.',
    zh: '集群中未完成的作业已达上限，请稍后再试。',
  },
  'job-unknown': {
    en: 'The master does not know this job. Try again in a moment.',
    zh: '主节点不知道这个作业，请稍后再试。',
  },
  'out-of-memory': {
    en: 'The job needed more than {memoryBytes} of memory for one task. Keep less in memory.',
    zh: '作业的单个任务需要超过 {memoryBytes} 的内存，请减少留在内存中的数据。',
    field: 'memoryBytes',
    advice: { en: 'Or allow more here.', zh: '也可以在此调高上限。' },
  },
  'pc-memory-cap': {
    en: 'A task needed more than the {memoryBytes} of memory that its PC allows.',
    zh: '一个任务需要的内存超过了所在电脑允许的 {memoryBytes}。',
  },
  stalled: {
    en: 'The job made no progress for {stallMs}. It may be in an endless loop.',
    zh: '作业已有 {stallMs}没有进展，可能陷入了死循环。',
  },
  crashed: {
    en: 'The job crashed the process that ran it ({ending}).',
    zh: '作业使运行它的进程崩溃了（{ending}）。',
  },
  'runner-unavailable': {
    en: 'The PC cannot start a process to run the job. Restart LabReduce on it.',
    zh: '电脑无法启动运行作业的进程，请重启那台电脑上的 LabReduce。',
  },
  'too-many-processes': {
    en: 'A task had more than {processes} processes at once, and was stopped. It may be starting them without end.',
    zh: '一个任务同时运行了超过 {processes} 个进程，已被停止。它可能在无休止地启动进程。',
  },
  'scratch-full': {
    en: 'A task wrote more than {scratchBytes} of temporary files, and was stopped. It may be writing without end.',
    zh: '一个任务写入了超过 {scratchBytes} 的临时文件，已被停止。它可能在无休止地写入。',
  },
  'runner-killed': {
    en: 'Something on the PC ended the process that ran the job.',
    zh: '电脑上的其他程序结束了运行作业的进程。',
  },
  'run-too-new': {
    en: 'A newer LabReduce ran part of this job. Update LabReduce on every PC.',
    zh: '此作业的一部分由更新版本的 LabReduce 运行，请更新所有电脑上的 LabReduce。',
  },
  'trial-too-slow': {
    en: 'The first records took too long for a trial. The job itself may still run.',
    zh: '最前面的记录耗时太长，无法试运行。作业本身仍可能正常运行。',
  },
  'trial-disk-failed': {
    en: 'This PC’s disk is full or failing, so it cannot try the job.',
    zh: '本机磁盘已满或出现故障，无法试运行作业。',
  },
  'programs-forbidden': {
    en: 'This PC does not run programs, because its sandbox does not work. The doctor in Settings says what to install.',
    zh: '本机的沙箱不可用，因此不运行程序。在“设置”中运行检查，可查看需要安装什么。',
  },
  'benched-see-admin': {
    en: '{pc} is set aside: tasks that failed on it succeeded on other PCs. An administrator can see why.',
    zh: '{pc} 已被停用：在它上面失败的任务在其他电脑上成功了。管理员可以查看原因。',
  },
  benched: {
    en: '{pc} is set aside: tasks that failed on it succeeded on other PCs. Its last error: {error}',
    zh: '{pc} 已被停用：在它上面失败的任务在其他电脑上成功了。最近的错误：{error}',
  },
};
