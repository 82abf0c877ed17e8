import prettyBytes from 'pretty-bytes';
import type { Problem } from '../../core/errors.ts';

/** By the node's code. `{name}` is taken from the problem's detail. */
const TEXTS: Record<string, string> = {
  'no-master': '正在等待各电脑选出主节点。',
  'new-master': '正在等待各电脑向新的主节点汇报已完成的工作。',
  'holders-offline': '正在等待 {pcs} 上线，作业的部分数据存放在那里。',
  'no-good-copy': '正在等待一份完好的数据副本：{pcs} 上的都无法读取。如果一直如此，请重新存入输入数据。',
  'task-held':
    '{pcs} 在运行 {task} 时宕机，该任务已暂缓，将在 {minutes} 分钟后重试。如果是它导致宕机，请取消作业。',
  'output-unreachable':
    '正在等待 {pc} 的映射输出，其他电脑无法连接到它。如果一直如此，请在那台电脑上运行诊断。',
  'slots-busy': '正在等待空闲槽位：另有 {jobs} 个作业正在使用。',
  'slots-busy-nearby': '正在等待适合下一个任务的电脑空出槽位。',
  shuffling: '正在把映射输出传给归约任务。',
  'disk-full':
    '正在等待磁盘空间：{pc} 需要 {neededBytes}，仅剩 {freeBytes}。请删除数据集、腾出空间或添加电脑。',
  'programs-not-allowed': '正在等待允许运行外部程序的电脑。可在“设置”中开启。',
  'programs-missing': '正在等待装有 {programs} 的电脑。请在允许运行外部程序的电脑上安装它。',
  'pcs-in-use': '正在等待 {pcs} 无人使用。',
  'pcs-paused': '正在等待可用的电脑：在线的电脑都已暂停、正在迁出或没有槽位。',
  'pcs-failing': '某个任务在 {pc} 上反复失败，正在等待其他电脑：{error}',
  benched: '{pc} 已被停用：在它上面失败的任务在其他电脑上成功了。最近的错误：{error}',
  'admin-only': '只有本机的管理员可以执行此操作。',
};

function valueText(name: string, value: unknown): string {
  if (name.endsWith('Bytes')) return prettyBytes(Math.max(0, Number(value)));
  if (name !== 'pcs') return String(value);
  // The node joins the names of PCs with English words.
  return String(value)
    .replaceAll(', ', '、')
    .replace(' or ', ' 或 ')
    .replace(' and ', ' 和 ')
    .replace(/(\d+) others$/, '另外 $1 台');
}

/** Undefined if the code is new to us or a fact is missing, since the English message then says more. */
export function chineseProblem({ code, detail = {} }: Problem): string | undefined {
  if (!Object.hasOwn(TEXTS, code)) return undefined;
  let complete = true;
  const text = TEXTS[code]!.replace(/\{(\w+)\}/g, (_, name: string) => {
    complete &&= name in detail;
    return complete ? valueText(name, detail[name]) : '';
  });
  return complete ? text : undefined;
}
