import type { Wordings } from './wording.ts';

/** Datasets, their names, and the disks that hold them. */
export const storage: Wordings = {
  'bad-name': {
    en: 'A name has 1 to {lengthMax} characters, no line breaks, and no @ in front.',
    zh: '名称须有 1 到 {lengthMax} 个字符，不能换行，也不能以 @ 开头。',
  },
  'bad-job-name': {
    en: 'A job’s name has 1 to {lengthMax} characters, and no line breaks.',
    zh: '作业名称须有 1 到 {lengthMax} 个字符，且不能换行。',
  },
  'name-taken': {
    en: 'A dataset called “{name}” already exists. Choose another name.',
    zh: '已有名为“{name}”的数据集，请换一个名称。',
  },
  'name-promised': {
    en: 'A running job will store its result as “{name}”. Choose another name.',
    zh: '一个正在运行的作业将把结果存为“{name}”，请换一个名称。',
  },
  'append-to-result': {
    en: '“{name}” is a job’s result, so files cannot be appended to it. Store them under another name.',
    zh: '“{name}”是作业的结果，不能向它追加文件。请用别的名称保存这些文件。',
  },
  'too-many-appends': {
    en: '“{name}” is made of {limit} uploads, which is the most. Store these files under a new name.',
    zh: '“{name}”已由 {limit} 次上传组成，达到上限。请用新的名称保存这些文件。',
  },
  'append-other-options': {
    en: 'Appended files are read with the options of “{name}”, and its “{option}” is different. Store them under another name.',
    zh: '追加的文件按“{name}”的选项读取，而它的“{option}”与此不同。请用别的名称保存这些文件。',
  },
  'append-other-format': {
    en: '“{name}” holds {format}, and these files are {other}. Nothing was appended.',
    zh: '“{name}”的格式是 {format}，而这些文件是 {other}。没有追加任何内容。',
  },
  'column-misfit': {
    en: 'The column “{column}” of “{name}” is {type}, which does not go with the {other} of the later files. Convert it first, or keep them apart.',
    zh: '“{name}”的列“{column}”是 {type}，与后来文件中的 {other} 不相容。请先转换类型，或分开保存。',
  },
  'glob-of-two-kinds': {
    en: 'The pattern that matches “{name}” matches both text and Parquet or query results. Give each kind as a table of its own.',
    zh: '匹配“{name}”的模式同时匹配了文本和 Parquet 或查询结果。请把每一类作为单独的表。',
  },
  'no-dataset-matches': {
    en: 'No dataset of yours matches “{glob}”.',
    zh: '你没有与“{glob}”匹配的数据集。',
  },
  'job-running': {
    en: 'This job is still running. Cancel it first.',
    zh: '这个作业仍在运行。请先取消它。',
  },
  'name-ambiguous': {
    en: 'Several datasets are called “{name}”. Choose one of these: {choices}.',
    zh: '有多个数据集都叫“{name}”。请从中选择一个：{choices}。',
  },
  'unknown-dataset': {
    en: 'This dataset is no longer stored. It may have been deleted.',
    zh: '这个数据集已不存在，可能已被删除。',
  },
  'unknown-grantee': {
    en: 'There is no person or group called “{name}”. Give a name from the class list, or “everyone”.',
    zh: '没有名为“{name}”的人或小组。请填写班级名单中的名字，或“everyone”。',
  },
  'grantee-unchecked': {
    en: '“{name}” is a name that anybody could have taken, so nothing was shared. Ask an administrator to put them on the list of people.',
    zh: '任何人都可能使用“{name}”这个名字，因此没有共享。请让管理员将其加入人员名单。',
  },
  'grantee-ambiguous': {
    en: '“{name}” could mean more than one person or group. Ask an administrator to give them a name of their own.',
    zh: '“{name}”可能指多个人或小组。请让管理员为其分配一个专属的名字。',
  },
  'shared-more-widely': {
    en: '“{name}” can read it because it is shared with {wider}. Take that share back, and share it with fewer.',
    zh: '“{name}”能读取它，是因为它已与 {wider} 共享。请收回该共享，再与更少的人共享。',
  },
  'too-many-shares': {
    en: 'A dataset’s shares can be changed {limit} times. Store it again, and share that with a group.',
    zh: '一个数据集的共享最多可更改 {limit} 次。请重新存储，再与小组共享。',
  },
  'unknown-chunk': {
    en: 'No dataset that you can read has that chunk.',
    zh: '你能读取的数据集中没有这个数据块。',
  },
  'unknown-job-id': {
    en: 'There is no such job that is yours or shared with you.',
    zh: '属于你或与你共享的作业中没有这个作业。',
  },
  'input-gone': {
    en: 'This job’s input is no longer stored. Add its files again.',
    zh: '这个作业的输入已不在集群中，请重新添加文件。',
  },
  'input-deleted': {
    en: '“{name}” has just been deleted, so the job was not started. Store it again.',
    zh: '“{name}”刚被删除，作业没有启动。请重新存入。',
  },
  'unnamed-input-deleted': {
    en: 'The input has just been deleted, so the job was not started. Add its files again.',
    zh: '输入刚被删除，作业没有启动。请重新添加文件。',
  },
  'dataset-deleted': {
    en: 'The dataset was deleted while it was being read.',
    zh: '数据集在读取过程中被删除了。',
  },
  'not-a-result': {
    en: 'This job reads another job’s result. Choose a stored result as its data.',
    zh: '此作业读取的是另一个作业的结果。请选择一个已存的结果作为数据。',
  },
  'not-chartable': {
    en: 'The column “{column}” holds no numbers to draw. Choose another, or change its type.',
    zh: '“{column}”列中没有可绘制的数字。请选择其他列，或更改其类型。',
  },
  'not-saveable': {
    en: 'Only a job’s result can be saved as {format}.',
    zh: '只有作业的结果可以保存为 {format}。',
  },
  'not-nameable': {
    en: 'This input was stored for one job, and cannot be named.',
    zh: '这份输入是为单个作业存入的，不能命名。',
  },
  'result-too-wide': {
    en: 'This result has more than {limit} columns. Save it as JSON Lines.',
    zh: '此结果的列数超过了 {limit}，请保存为 JSON Lines。',
  },
  'cell-too-long': {
    en: 'A cell in the column “{column}” has {length} characters, and a workbook’s cell holds {limit}. Save the result as CSV or Parquet.',
    zh: '“{column}”列中有一个单元格含 {length} 个字符，而工作簿的单元格最多容纳 {limit} 个。请保存为 CSV 或 Parquet。',
  },
  'result-too-large': {
    en: 'This result is too large for a workbook. Save it as CSV or Parquet.',
    zh: '此结果太大，工作簿容纳不下。请保存为 CSV 或 Parquet。',
  },
  'chunk-unavailable': {
    en: 'Part of the data has no good copy on any PC that is on.<< Switch on {pcs}, then try again.>>',
    zh: '部分数据在在线的电脑上没有完好的副本。<<请打开 {pcs} 后重试。>>',
  },
  'chunk-corrupt': {
    en: 'A copy of part of the data is damaged. Try again, so that another copy is used.',
    zh: '部分数据的一份副本已损坏。请重试，以使用其他副本。',
  },
  'chunk-too-new': {
    en: 'A newer LabReduce stored this data. Update LabReduce on this PC.',
    zh: '这些数据由更新版本的 LabReduce 存入，请更新本机的 LabReduce。',
  },
  'newer-format': {
    en: 'A newer LabReduce wrote this. Update LabReduce on this PC.',
    zh: '此内容由更新版本的 LabReduce 写入，请更新本机的 LabReduce。',
  },
  'disk-full': {
    en: 'There is no room for the data: {neededBytes} is needed, and this PC can spare {freeBytes}. Delete a dataset, free some disk space, or have the disk limits raised in Settings.',
    zh: '没有空间存放数据：需要 {neededBytes}，本机只能提供 {freeBytes}。请删除数据集、腾出磁盘空间，或在“设置”中放宽磁盘限制。',
  },
  'all-disks-full': {
    en: 'No PC that is on could write to its disk. Free some space on one.',
    zh: '在线的电脑都无法写入磁盘，请在其中一台上腾出空间。',
  },
  'catalog-disk-full': {
    en: 'This PC’s disk is too full to note the change. Free some space on it.',
    zh: '本机磁盘已满，无法记录这次更改。请腾出空间。',
  },
  'catalog-damaged': {
    en: 'This PC’s list of datasets is damaged. Restart LabReduce on this PC.',
    zh: '本机的数据集目录已损坏，请重启本机的 LabReduce。',
  },
  'storage-too-new': {
    en: 'A newer LabReduce wrote this PC’s data. Update LabReduce on this PC.',
    zh: '本机的数据由更新版本的 LabReduce 写入，请更新本机的 LabReduce。',
  },
  'storage-in-use': {
    en: 'Another LabReduce is using this PC’s data folder. Close it first.',
    zh: '另一个 LabReduce 正在使用本机的数据文件夹，请先将其关闭。',
  },
  'deletion-unsaved': {
    en: 'The dataset is deleted, but that freed too little space to write the deletion down, so a restart would list it again. Delete a larger dataset, or free some disk space.',
    zh: '数据集已删除，但腾出的空间不足以记录这次删除，重启后它会再次出现。请再删除一个更大的数据集，或腾出磁盘空间。',
  },
  'upload-lost': {
    en: 'The PCs that took part of this data went off before it was all stored. Store it again.',
    zh: '数据还没存完，保存其中一部分的电脑就离线了。请重新存入。',
  },
  'too-many-chunks': {
    en: 'A dataset can have at most {limit} chunks. Store this as several datasets.',
    zh: '一个数据集最多有 {limit} 个数据块，请分成几个数据集存入。',
  },
  'entry-too-large': {
    en: 'Describing this takes {neededBytes}, and the limit is {limitBytes}. Give large parameters as side files, and divide large data into several datasets.',
    zh: '描述此内容需要 {neededBytes}，上限是 {limitBytes}。较大的参数请改用辅助文件，较大的数据请分成几个数据集。',
  },
};
