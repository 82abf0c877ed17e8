import type { Wordings } from './wording.ts';

/** Signing in, the list of people, and quotas. */
export const people: Wordings = {
  'wrong-passphrase': {
    en: 'The name, or its passphrase or code, is wrong. A code works once. An administrator can give you a new one.',
    zh: '姓名、密码或一次性代码不正确。代码只能使用一次，可以请管理员重新生成。',
  },
  'new-passphrase-needed': {
    en: 'That code is right. Now choose a passphrase.',
    zh: '代码正确，请设置你的密码。',
  },
  'short-passphrase': {
    en: 'A passphrase has at least {lengthMin} characters.',
    zh: '密码至少需要 {lengthMin} 个字符。',
  },
  'too-many-tries': {
    en: 'There have been too many wrong tries. Try again in {seconds} seconds.',
    zh: '错误次数太多，请 {seconds} 秒后再试。',
  },
  'session-ended': { en: 'Your session has ended. Sign in again.', zh: '登录已失效，请重新登录。' },
  'bad-person-name': {
    en: '“{name}” cannot be a name. Start with a letter or a digit, use at most {lengthMax} characters, and leave out signs such as / , ; : and =.',
    zh: '“{name}”不能用作名称。请以文字或数字开头，不超过 {lengthMax} 个字符，且不要包含 / , ; : = 等符号。',
  },
  'reserved-name': {
    en: '“{name}” has a meaning of its own in LabReduce. Choose another name.',
    zh: '“{name}”在 LabReduce 中有特殊含义，请换一个名称。',
  },
  'person-or-group': {
    en: 'A person and a group cannot both be called “{name}”. Choose another name for one of them.',
    zh: '成员和小组不能都叫“{name}”，请为其中之一换个名称。',
  },
  'name-twice': {
    en: '“{name}” is there twice<<, on lines {earlier} and {line}>>. If they are two people, give them different names. Nobody was added.',
    zh: '“{name}”出现了两次<<（第 {earlier} 行和第 {line} 行）>>。如果是两个人，请使用不同的名称。没有添加任何人。',
  },
  'too-many-groups': {
    en: '{name} would be in over {limit} groups. Take them out of one first.',
    zh: '{name} 所在的小组将超过 {limit} 个，请先将其移出某个小组。',
  },
  'too-many-people': {
    en: 'A room has at most {limit} people. Remove some first.',
    zh: '一个机房最多有 {limit} 名成员，请先移除一些。',
  },
  'not-on-the-list': { en: 'Nobody on the list is called “{name}”.', zh: '名单中没有叫“{name}”的人。' },
  'no-such-group': { en: 'No group is called “{name}”.', zh: '没有叫“{name}”的小组。' },
  'not-a-class-list': {
    en: '{file} is not one table of at most 4 MB. Save the list alone, as a workbook or as CSV in UTF-8.',
    zh: '{file} 不是一张不超过 4 MB 的表格。请将名单单独保存为工作簿或 UTF-8 编码的 CSV。',
  },
  'no-name-column': {
    en: '{file} has no column of names. Put “Name” above them, or “First name” and “Last name”.',
    zh: '{file} 中找不到姓名列。请在姓名上方加上表头“姓名”。',
  },
  'several-name-columns': {
    en: '{file} has several columns that could hold the names: {columns}. Keep only one.',
    zh: '{file} 中有多列可能是姓名：{columns}。请只保留一列。',
  },
  'bad-class-row': {
    en: '{file}, line {line}: a name is missing or not allowed, or the row does not fit the header. Mend it and try again. Nobody was added.',
    zh: '{file} 第 {line} 行：名称缺失或不可用，或该行与表头不符。请修改后重试。没有添加任何人。',
  },
  'quota-full': {
    en: 'There is no room in your quota: you store {usedBytes} of {quotaBytes}. Delete something, or ask an administrator for more.<< The largest are {largest}.>>',
    zh: '你的存储配额不足：已用 {usedBytes}，共 {quotaBytes}。请删除一些数据，或请管理员提高配额。<<最大的几项是：{largest}。>>',
  },
  'result-over-quota': {
    en: 'The result would take you past twice your quota of {quotaBytes}. Make it smaller, delete something, or ask an administrator for more.',
    zh: '结果会使你的用量超过配额（{quotaBytes}）的两倍。请减小结果、删除一些数据，或请管理员提高配额。',
  },
};
