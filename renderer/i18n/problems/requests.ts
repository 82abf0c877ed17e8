import type { Wordings } from './wording.ts';

/** What any request can meet, and what the page refuses by itself. */
export const requests: Wordings = {
  unexpected: {
    en: 'Something went wrong that LabReduce did not expect: {message}',
    zh: '发生了 LabReduce 未预料到的错误：{message}',
  },
  'node-unreachable': {
    en: 'LabReduce on this PC did not answer. Try again when it has reconnected.',
    zh: '本机的 LabReduce 没有响应，请在重新连接后再试。',
  },
  'bad-expected': { en: 'The expected result must be one file.', zh: '正确结果只能是一个文件。' },
  'bad-output': {
    en: 'Results cannot be compared with this kind of file. Save it as .txt, .csv, .tsv, .json, .jsonl, .parquet or .xlsx.',
    zh: '无法与这种文件比较。请将其保存为 .txt、.csv、.tsv、.json、.jsonl、.parquet 或 .xlsx。',
  },
  'not-your-group': {
    en: 'You can list who is in “{name}” once you are in it, or one of them has shared something with you.',
    zh: '只有加入“{name}”，或其中有人与你共享内容后，才能查看其成员。',
  },
  unauthorized: {
    en: 'This page’s link is no longer valid. Open the LabReduce app again.',
    zh: '此页面的链接已失效，请重新打开 LabReduce。',
  },
  forbidden: {
    en: 'This page may not use LabReduce. Open the LabReduce app again.',
    zh: '此页面无权使用 LabReduce，请重新打开 LabReduce。',
  },
  'no-such-call': {
    en: 'This page and LabReduce on this PC do not match. Reload the page.',
    zh: '此页面与本机的 LabReduce 不匹配，请重新加载页面。',
  },
  'not-json': {
    en: 'The request arrived damaged. Try again.',
    zh: '请求在传输中损坏，请重试。',
  },
  'too-large': {
    en: 'A job may be at most 64 MB. Give it large data as a side file.',
    zh: '一个作业最大 64 MB。较大的数据请作为辅助文件提供。',
  },
  'bad-request': {
    en: 'A value cannot be used.',
    zh: '有一个值不可用。',
  },
  'bad-request/empty': {
    en: 'A value is missing.',
    zh: '有一项还没有填写。',
  },
  'bad-request/small': {
    en: 'The number must be {min} or more.',
    zh: '数值不能小于 {min}。',
  },
  'bad-request/large': {
    en: 'The number must be {max} or less.',
    zh: '数值不能大于 {max}。',
  },
  'bad-request/long': {
    en: 'The text may have at most {max} characters.',
    zh: '文字最多 {max} 个字符。',
  },
  'bad-request/many': {
    en: 'There may be at most {max} entries.',
    zh: '最多只能有 {max} 项。',
  },
  'bad-request/fraction': {
    en: 'The number must be a whole one.',
    zh: '数值必须是整数。',
  },
  'admin-only': {
    en: 'Only this PC’s administrator can do that.',
    zh: '只有本机的管理员可以执行此操作。',
  },
  'name-of-another': {
    en: 'That is somebody else’s. Give its whole name, {name}.',
    zh: '这是别人的数据，请使用完整名称 {name}。',
  },
  'not-yours': {
    en: 'Only {owner} or an administrator can do that.',
    zh: '只有 {owner} 或管理员可以执行此操作。',
  },
  'no-answer': {
    en: '<<{pc}: >>No answer came. Check that the PCs are on and connected, then try again.',
    zh: '<<{pc}：>>没有收到应答。请确认电脑已开机并联网，然后重试。',
  },
  'message-too-long': {
    en: 'A message between PCs was too long. This is a fault in LabReduce: please report it.',
    zh: '电脑之间的一条消息超出了长度上限。这是 LabReduce 的缺陷，请报告给我们。',
  },
  'upload-broken': {
    en: 'The upload stopped, and nothing was stored. If a file was moved or changed since you picked it, pick it again.',
    zh: '上传已中断，未存入任何内容。如果文件在选择之后被移动或修改过，请重新选择。',
  },
  'upload-cancelled': {
    en: 'Upload cancelled. Nothing was stored.',
    zh: '已取消上传，未存入任何内容。',
  },
  'upload-too-late': {
    en: 'The files were already stored when the upload stopped, so “{name}” has them.',
    zh: '上传中止时文件已经存入，因此“{name}”已包含这些文件。',
  },
  'upload-undone': {
    en: '“{name}” was already stored when you cancelled, so it has been deleted again.',
    zh: '取消时“{name}”已经存入，现已将其删除。',
  },
  'upload-in-doubt': {
    en: 'The upload stopped, but “{name}” may have been stored. Look for it under Data.',
    zh: '上传已中断，但“{name}”可能已经存入。请在“数据”中查看。',
  },
  'bad-upload': {
    en: 'The upload was cut short. Try again.',
    zh: '上传中途断开，请重试。',
  },
  'no-preview': {
    en: 'These files are too large to preview before they are stored. You can still run a job on them.',
    zh: '这些文件太大，存入之前无法预览，但仍可对其运行作业。',
  },
  'empty-folder': {
    en: 'That folder holds no files.',
    zh: '该文件夹中没有文件。',
  },
  'not-a-job-file': {
    en: 'A file that is sent with the job’s code may be at most 1 MB.',
    zh: '随作业代码发送的文件不能超过 1 MB。',
  },
  'name-in-use': {
    en: 'A dataset has that name already. Choose another name.',
    zh: '已有同名的数据集，请换一个名称。',
  },
  'streaming-not-editable': {
    en: 'This job has files or options that only the command line can give. Change it there, and run it again.',
    zh: '此作业含有只能通过命令行指定的文件或选项。请在命令行中修改并重新运行。',
  },
  'input-unchosen': {
    en: 'Choose the data for “{name}”.',
    zh: '请为“{name}”选择数据。',
  },
  'too-many-drafts': {
    en: 'You have {count} drafts, which is the most. Delete one to make room.',
    zh: '草稿已达 {count} 份的上限。请删除一份以腾出位置。',
  },
  'draft-too-large': {
    en: 'A draft holds at most 4 MB of code. Remove a file.',
    zh: '一份草稿最多容纳 4 MB 代码。请移除一个文件。',
  },
};
