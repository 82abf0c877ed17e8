import type { Wordings } from './wording.ts';

/** Mistakes in a job’s own code. What it throws stays as written. */
export const code: Wordings = {
  'job-threw': {
    en: '{message}',
    zh: '{message}',
  },
  'job-syntax': {
    en: '<<{file}, line {line}: >>The code cannot be read: {reason}',
    zh: '<<{file} 第 {line} 行：>>代码有语法错误：{reason}',
  },
  'job-empty': {
    en: 'A job needs at least one file.',
    zh: '作业至少需要一个文件。',
  },
  'job-kind': {
    en: '{file} is not a job: its name must end in .ts, .js or .py.',
    zh: '{file} 不是作业文件：名称须以 .ts、.js 或 .py 结尾。',
  },
  'job-encoding': {
    en: '{file} is not UTF-8 text. Save it as UTF-8.',
    zh: '{file} 不是 UTF-8 文本，请另存为 UTF-8。',
  },
  'job-import': {
    en: 'A job cannot load “{name}” while it runs.',
    zh: '作业不能在运行时加载“{name}”。',
  },
  'job-import/package': {
    en: 'There is no module named “{name}”. If it is a package, add {package} to Packages.',
    zh: '没有名为“{name}”的模块。如果它是软件包，请把 {package} 加到“软件包”中。',
  },
  'job-invalid/old-python': {
    en: 'These packages have Python {version}, and a Python job needs {least} or later. Name a newer python.',
    zh: '这些软件包中的 Python 是 {version}，而 Python 作业需要 {least} 或更高版本。请指定较新的 python。',
  },
  'job-invalid/no-map': {
    en: 'The job has no map. End its file with: export default defineJob({ map(line, emit) { … } })',
    zh: '作业没有 map。文件末尾应为：export default defineJob({ map(line, emit) { … } })',
  },
  'job-invalid/no-python-map': {
    en: 'The job has no map. Write: def map(record): yield key, value',
    zh: '作业没有 map。请写：def map(record): yield key, value',
  },
  'job-invalid/value': {
    en: 'The job’s {name} must be {expected}.',
    zh: '作业的 {name} 取了不可用的值。',
  },
  'job-invalid/option': {
    en: 'The job’s {name} has no option {option}. It has {choices}.',
    zh: '作业的 {name} 没有 {option} 这个选项，可用的有：{choices}。',
  },
  'job-invalid/format': {
    en: 'The job’s {name} has {option}, which works only with the format “{format}”.',
    zh: '作业的 {name} 含有 {option}，它只适用于“{format}”格式。',
  },
  'job-invalid/misnamed': {
    en: 'The job has a field {wrong}. Call it {right}.',
    zh: '作业含有字段 {wrong}，请改名为 {right}。',
  },
  'job-invalid/combine-and-sort': {
    en: 'The job has both combine and sortValuesBy, but combine leaves one value to sort. Remove one.',
    zh: '作业同时有 combine 和 sortValuesBy，而 combine 之后只剩一个值，无从排序。请删除其中一个。',
  },
  'job-invalid/unmapped': {
    en: 'The job’s map has no function for the input “{name}”.',
    zh: '作业的 map 没有处理输入“{name}”的函数。',
  },
  'job-invalid/promise': {
    en: 'A function of the job returned a promise. It must call emit before it returns: a job has nothing to wait for.',
    zh: '作业的一个函数返回了 Promise。它必须在返回之前调用 emit，作业中没有需要等待的操作。',
  },
  'wrong-inputs/unknown': {
    en: 'This job takes only the inputs that its code names<<, and “{name}” is not one>>.',
    zh: '此作业只接受代码中指定的输入<<，“{name}”不在其中>>。',
  },
  'wrong-inputs/input': {
    en: 'This job also needs data for its input “{name}”.',
    zh: '此作业还需要为输入“{name}”选择数据。',
  },
  'wrong-inputs/side': {
    en: 'This job needs the side file “{name}”.',
    zh: '此作业需要辅助文件“{name}”。',
  },
  'wrong-inputs/streaming-side': {
    en: 'A Streaming job takes no side files. Add the file to the job’s own files.',
    zh: 'Streaming 作业不接受辅助文件，请把它加入作业自己的文件。',
  },
  'wrong-inputs/twice': {
    en: 'Two side files are called “{name}”. Rename or remove one.',
    zh: '有两个辅助文件都叫“{name}”，请改名或移除一个。',
  },
  'wrong-inputs/none': {
    en: 'Choose the data for this job.',
    zh: '请为此作业选择数据。',
  },
  'no-such-input': {
    en: 'The job has no input “{name}”.',
    zh: '作业没有名为“{name}”的输入。',
  },
  'no-such-side': {
    en: 'The job reads the side file “{name}”, which it was not given.',
    zh: '作业要读取辅助文件“{name}”，但没有提供这个文件。',
  },
  'unsupported-key': {
    en: 'A value of the type {type} cannot be a key or part of one. Emit a string, number, bigint, boolean, null, bytes, or an array of those.',
    zh: '{type} 类型不能用作键或键的一部分。请输出字符串、数字、bigint、布尔值、null、字节，或由它们组成的数组。',
  },
  'unsupported-value/type': {
    en: 'A value of the type {type} cannot be emitted. Emit a string, number, bigint, boolean, null, bytes, a date, or an array or plain object of those.',
    zh: '不能输出 {type} 类型的值。请输出字符串、数字、bigint、布尔值、null、字节、日期，或由它们组成的数组或普通对象。',
  },
  'unsupported-value/depth': {
    en: 'A key or value contains itself, or is nested more than {limit} deep. Emit a flatter one.',
    zh: '键或值包含了自身，或嵌套超过 {limit} 层。请输出层次更少的数据。',
  },
  'unsupported-value/combine': {
    en: 'combine returned nothing. It must return the folded value.',
    zh: 'combine 没有返回值，它必须返回合并后的值。',
  },
  'values-stream': {
    en: 'A key’s values can be read once, inside reduce, and have no length. To keep them, write: const all = [...values]',
    zh: '一个键的 values 只能在 reduce 中读取一次，且没有长度。若要保留，请写：const all = [...values]',
  },
  'bad-counter': {
    en: "count takes a short name and a finite number, as in count('empty lines', 1).",
    zh: "count 需要一个简短的名称和一个有限的数，如 count('空行', 1)。",
  },
  'bad-partition': {
    en: 'partition returned {returned}. It must return a whole number from 0 to {max}.',
    zh: 'partition 返回了 {returned}，它必须返回 0 到 {max} 的整数。',
  },
  'too-many-counters': {
    en: 'The job has too many counters. To count so many things, emit them as keys.',
    zh: '作业的计数器太多。要统计这么多项，请把它们作为键输出。',
  },
  'output-too-large': {
    en: 'A task wrote more than its limit of {limitBytes}. Look for a loop that emits without end.',
    zh: '一个任务的输出超过了 {limitBytes} 的上限。请检查是否有不停输出的循环。',
  },
  'streaming-option/empty': {
    en: 'A mapper, combiner or reducer cannot be empty.',
    zh: 'mapper、combiner 或 reducer 的命令不能为空。',
  },
  'streaming-option/java': {
    en: 'LabReduce runs no Java classes, and has nothing in place of {name}.',
    zh: 'LabReduce 不运行 Java 类，也没有可以代替 {name} 的功能。',
  },
  'streaming-option': {
    en: 'The Streaming option “{name}” is not supported, or has a value that it cannot take.',
    zh: 'Streaming 选项“{name}”不受支持，或取了不可用的值。',
  },
  'given-twice': {
    en: '“{name}” is given twice, once by its older name. Give it once.',
    zh: '“{name}”填写了两次，其中一次用的是旧名称。请只保留一个。',
  },
  'program-output/encoding': {
    en: 'The program “{command}” wrote text that is not UTF-8. Have it write UTF-8.',
    zh: '程序“{command}”输出的不是 UTF-8 文本，请让它输出 UTF-8。',
  },
  'program-output/long': {
    en: 'A program wrote a line of more than 256 MB.',
    zh: '程序输出的一行超过了 256 MB。',
  },
  'bad-record/aggregate-number': {
    en: 'The aggregate reducer cannot read “{text}” as a number.',
    zh: 'aggregate 归约器无法把“{text}”读作数字。',
  },
  'bad-record/aggregate-key': {
    en: 'The aggregate reducer needs each key to start with one of {choices}, and a colon.',
    zh: 'aggregate 归约器要求每个键以下列名称之一加冒号开头：{choices}。',
  },
  'program-failed': {
    en: 'The program “{command}” ended with the status {ending}.<< {lastLine}>>',
    zh: '程序“{command}”异常结束，状态为 {ending}。<<{lastLine}>>',
  },
};
