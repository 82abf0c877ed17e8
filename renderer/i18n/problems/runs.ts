import type { Wordings } from './wording.ts';

/** A command that runs once for each file or value. */
export const runs: Wordings = {
  'run-exited': {
    en: 'It exited with code {exit}.',
    zh: '程序退出，退出码为 {exit}。',
  },
  'run-signalled': {
    en: 'It was ended by {signal}.',
    zh: '程序被信号 {signal} 终止。',
  },
  'run-not-started': {
    en: '{program} could not be started ({error}).',
    zh: '无法启动 {program}（{error}）。',
  },
  'run-timed-out': {
    en: 'It was stopped at its time limit of {timeoutMs}.',
    zh: '运行达到 {timeoutMs}的时限，已被停止。',
  },
  'run-printed-too-much': {
    en: 'It printed more than {limitBytes}, and was stopped.',
    zh: '输出超过 {limitBytes}，已被停止。',
  },
  'run-wrote-too-much': {
    en: 'It wrote more than {limitBytes}, which is all that its limit or the PC’s disk allows, and was stopped.',
    zh: '写入超过 {limitBytes}，达到限额或电脑磁盘的上限，已被停止。',
  },
  'run-too-many-files': {
    en: 'It wrote more than {limit} files. Have it pack them into an archive.',
    zh: '写出的文件超过 {limit} 个，请让它打包成一个压缩包。',
  },
  'run-output-unreadable': {
    en: 'What it wrote could not be read ({error}). Names must be in UTF-8.',
    zh: '无法读取它写出的文件（{error}）。文件名必须是 UTF-8 编码。',
  },
  'run-name-taken': {
    en: 'Its file and one that every run gets are both called {name}. Rename one.',
    zh: '它的输入文件与一个附带文件都叫 {name}，请给其中一个改名。',
  },
  'run-left-link': {
    en: '{name} is a link or a device, and was left out.',
    zh: '{name} 是链接或设备，未予保存。',
  },
  'run-wrote-outside': {
    en: 'It wrote ../{name}, outside its folder, and that was not kept. Have it write in its own folder.',
    zh: '它在自己的文件夹之外写了 ../{name}，未予保存。请让它写到自己的文件夹里。',
  },
  'run-left-processes': {
    en: 'It left processes running. They were stopped.',
    zh: '它留下了仍在运行的进程，这些进程已被停止。',
  },
  'no-such-program': {
    en: 'No PC has {programs}. Check its spelling, or name its package under Packages.',
    zh: '没有一台电脑装有 {programs}。请检查拼写，或在“软件包”中填写它所在的包。',
  },
  'runs-failing': {
    en: 'Waiting for another PC, because every run on {pc} has failed.',
    zh: '{pc} 上的每次运行都失败了，正在等待其他电脑。',
  },
  'runs-failed': {
    en: '{failed} of {total} runs failed.',
    zh: '{total} 次运行中有 {failed} 次失败。',
  },
  'first-runs-failed': {
    en: 'The first {count} runs all failed, so the job stopped early.',
    zh: '最前面的 {count} 次运行全部失败，作业已提前停止。',
  },
  'no-pc-wide-enough': {
    en: 'Waiting for a PC with {cores} slots, which each run takes.',
    zh: '每次运行需要 {cores} 个槽位，正在等待有这么多槽位的电脑。',
  },
  'too-many-cores': {
    en: 'Each run would take {cores} slots, and no PC has more than {most}.',
    zh: '每次运行需要 {cores} 个槽位，但电脑最多只有 {most} 个。',
  },
  'bad-range/spelling': {
    en: 'Write a range as 1..100, or with a step as 0..1:0.05, not “{text}”.',
    zh: '范围请写成 1..100，或带步长写成 0..1:0.05，而不是“{text}”。',
  },
  'bad-range/steps': {
    en: 'A range must reach its end, and there may be 1 to {limit} values, within 15 digits.',
    zh: '范围必须能到达终点，取值须为 1 到 {limit} 个，且不超过 15 位数字。',
  },
  'bad-grid': {
    en: 'Give each part of a grid a name of its own and its values, as in rate=0..1:0.1 or model=a,b, not “{text}”.',
    zh: '网格的每一项都要有各自的名称和取值，如 rate=0..1:0.1 或 model=a,b，而不是“{text}”。',
  },
  'grid-and-values': {
    en: 'A grid takes no other range or list. Give that a name too.',
    zh: '网格不能与其他范围或列表同时使用，请给它们也起个名称。',
  },
  'wrong-inputs/files-and-values': {
    en: 'A command runs on files or on values, not both. To give every run a file, make it a side file.',
    zh: '命令只能针对文件或取值之一运行。要让每次运行都能读到某个文件，请把它设为附带文件。',
  },
  'no-runs': {
    en: 'There is no file or value to run the command on.',
    zh: '没有可供命令运行的文件或取值。',
  },
  'too-many-runs': {
    en: 'That makes {count} runs, and the limit is {limit}. Divide it into several jobs, or have each run do more.',
    zh: '这会产生 {count} 次运行，上限是 {limit}。请拆成几个作业，或让每次运行多做一些。',
  },
  'bad-placeholder': {
    en: 'The command has {name}, which stands for nothing here. Use {names}.',
    zh: '命令中的 {name} 在这里没有对应的值，请使用 {names}。',
  },
  'no-command': {
    en: 'Type the command to run.',
    zh: '请输入要运行的命令。',
  },
  'runs-unreadable': {
    en: 'A newer LabReduce made these runs, or they are damaged. Update this PC.',
    zh: '这些运行结果由更新版本的 LabReduce 生成，或已损坏。请更新本机。',
  },
  'output-too-long': {
    en: '{run} printed too much for a table’s cell. Save the output as text, or have the command write a file.',
    zh: '{run} 的输出太长，放不进表格的单元格。请另存为文本，或让命令写入文件。',
  },
  'runs-missing': {
    en: 'Some runs of “{name}” failed or never ran, so it is not whole. Retry them first.',
    zh: '“{name}”中有运行失败或尚未运行，结果不完整。请先重试。',
  },
  'not-a-command': {
    en: 'Only a job that runs a command has runs.',
    zh: '只有运行命令的作业才有逐次运行的记录。',
  },
  'runs-gone': {
    en: 'This job’s runs are no longer stored.',
    zh: '此作业的运行结果已不再保存。',
  },
  'retry-too-soon': {
    en: 'This job, or a retry of it, is still running.',
    zh: '此作业或它的重试仍在运行。',
  },
  'nothing-to-retry': {
    en: 'Every run has succeeded, so there is nothing to retry.',
    zh: '所有运行都已成功，无需重试。',
  },
  'retry-other-values': {
    en: 'A retry runs on the same files or values. For others, start a new job.',
    zh: '重试只能针对相同的文件或取值。要换用其他的，请新建作业。',
  },
  'no-such-output': {
    en: 'That run has not ended, or wrote no such file.',
    zh: '这次运行尚未结束，或没有写出该文件。',
  },
};
