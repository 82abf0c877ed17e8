import type { Wordings } from './wording.ts';

/** The doctor’s findings, each with its advice. */
export const doctor: Wordings = {
  'loopback-only': {
    en: 'LabReduce was started to listen on {listen} alone, so no other PC can meet this one.',
    zh: 'LabReduce 启动时被设为只监听 {listen}，因此其他电脑无法与本机相连。',
  },
  'sandbox-works': {
    en: 'Jobs run in a sandbox here, so this PC runs programs.',
    zh: '作业在本机的沙箱中运行，因此本机可以运行程序。',
  },
  'no-sandbox-linux': {
    en: 'The sandbox does not work here ({reason}). Install bubblewrap and restart LabReduce. Ubuntu 24.04 and later also need the AppArmor profile that the .deb installs.',
    zh: '本机的沙箱不可用（{reason}）。请安装 bubblewrap 并重启 LabReduce。Ubuntu 24.04 及更新版本还需要 .deb 安装的 AppArmor 配置。',
  },
  'no-sandbox': {
    en: 'The sandbox does not work here ({reason}). It needs Windows 11 24H2 or later, or a Mac with Apple silicon.',
    zh: '本机的沙箱不可用（{reason}）。它需要 Windows 11 24H2 或更新版本，或使用 Apple 芯片的 Mac。',
  },
  'programs-unconfined': {
    en: 'Programs run here without a sandbox, so any member can read the cluster’s key. Turn that off in Settings.',
    zh: '程序在本机不经沙箱运行，任何成员都能读取集群密钥。请在“设置”中关闭。',
  },
  'no-network': {
    en: 'This PC is not connected to any network. Plug in the cable or join the Wi-Fi. LabReduce needs an IPv4 address.',
    zh: '本机没有连接任何网络。请插上网线或连接 Wi-Fi，LabReduce 需要 IPv4 地址。',
  },
  listening: {
    en: 'This PC listens on {addresses}.',
    zh: '本机正在监听 {addresses}。',
  },
  'virtual-adapter': {
    en: 'This PC uses only virtual adapters (a VPN, containers or virtual machines), which the room may not reach. Connect to the room’s network.',
    zh: '本机只使用虚拟网卡（VPN、容器或虚拟机），机房里的电脑可能连不上它。请连接机房的网络。',
  },
  'multicast-failed': {
    en: 'This PC cannot use multicast on {adapter} ({reason}), so it cannot find others by itself. List a member under “peers” in its settings file.',
    zh: '本机无法在 {adapter} 上使用组播（{reason}），因此不能自动发现其他电脑。请在设置文件的“peers”中填写一个成员。',
  },
  'other-code': {
    en: '{pc} ({address}) has another join code for this cluster: one of the two PCs was left out when the code was changed. If both belong, join again with the new code on the one that has the old.',
    zh: '{pc}（{address}）持有此集群的另一个加入码：更换加入码时漏掉了其中一台。如果两台都应在集群中，请让持有旧码的那台用新码重新加入。',
  },
  'heard-not-reached': {
    en: '{pc} announces itself at {address}, but cannot be reached. On both PCs, allow LabReduce to accept incoming connections in the firewall.',
    zh: '{pc} 宣告自己位于 {address}，但无法连上它。请在两台电脑的防火墙中允许 LabReduce 接受传入连接。',
  },
  'other-clusters': {
    en: 'Other clusters share this network: {clusters}. They stay apart, as their join codes differ.',
    zh: '此网络中还有其他集群：{clusters}。加入码不同，它们互不相干。',
  },
  'peer-failed': {
    en: 'The PC at {address} does not answer. Check that it is on, and allow LabReduce to accept incoming connections in its firewall.',
    zh: '位于 {address} 的电脑没有应答。请确认它已开机，并在其防火墙中允许 LabReduce 接受传入连接。',
  },
  'peer-failed/refused': {
    en: 'Nothing listens at {address}. Start LabReduce on that PC, or correct the port.',
    zh: '{address} 上没有程序在监听。请在那台电脑上启动 LabReduce，或改正端口。',
  },
  'peer-failed/no-route': {
    en: 'No route leads to {address}. Check the address, and that the PC is on and plugged in.',
    zh: '没有通往 {address} 的路由。请检查地址，并确认那台电脑已开机并联网。',
  },
  'peer-failed/other-key': {
    en: 'The PC at {address} has another join code. Give both PCs the same one.',
    zh: '位于 {address} 的电脑使用另一个加入码，请让两台电脑使用同一个。',
  },
  'peer-failed/unknown-name': {
    en: 'The name in {address} is not known. Correct it, or give the PC’s IPv4 address.',
    zh: '无法解析 {address} 中的名称。请改正，或改用那台电脑的 IPv4 地址。',
  },
  alone: {
    en: 'No other PC of this cluster can be heard. If one is on, multicast is blocked or it is on another subnet. Allow UDP port 5353 in each firewall, or list {address} under “peers” in the others’ settings files.',
    zh: '听不到此集群的其他电脑。如果有电脑开着，可能是组播被阻止或它在另一个子网。请在防火墙中放行 UDP 5353 端口，或在其他电脑设置文件的“peers”中填写 {address}。',
  },
  'no-multicast': {
    en: 'Multicast from {pc} does not reach this PC, so new PCs may not find the cluster by themselves. Allow UDP port 5353 in each firewall, or list {address} under “peers” in their settings files.',
    zh: '本机收不到 {pc} 的组播，新电脑可能无法自动找到集群。请在防火墙中放行 UDP 5353 端口，或在它们设置文件的“peers”中填写 {address}。',
  },
  'blocked-there': {
    en: 'This PC cannot open a connection to {pcs}. Allow LabReduce to accept incoming connections in the firewall there.',
    zh: '本机无法连接到 {pcs}。请在那些电脑的防火墙中允许 LabReduce 接受传入连接。',
  },
  'blocked-here': {
    en: '{pcs} cannot open a connection to this PC. Allow LabReduce to accept incoming connections in this PC’s firewall (TCP ports {port} and {bulkPort}).',
    zh: '{pcs} 无法连接到本机。请在本机防火墙中允许 LabReduce 接受传入连接（TCP 端口 {port} 和 {bulkPort}）。',
  },
  reachable: {
    en: 'Connections work in both directions with every PC that is on.',
    zh: '与每台在线电脑的双向连接都正常。',
  },
  members: {
    en: 'PCs online: {online} of {known}. The master is {master}.',
    zh: '{known} 台电脑中有 {online} 台在线，主节点是 {master}。',
  },
  'pcs-off': {
    en: 'Off or out of reach: {pcs}. If one of them is on, run this check there.',
    zh: '离线或连不上：{pcs}。如果其中有开着的，请在那台电脑上运行诊断。',
  },
  'disk-low': {
    en: 'Too little disk space for more data: {pcs}. Delete datasets that are no longer needed, or raise the disk cap.',
    zh: '磁盘空间不足，无法存入更多数据：{pcs}。请删除不再需要的数据集，或提高磁盘用量上限。',
  },
  'no-free-pc': {
    en: 'No PC that is on is free to work: each is in use, paused, outside its working hours, on battery or without slots. Wait, resume a paused PC, or change when tasks run in Settings.',
    zh: '在线的电脑都无法工作：有人使用、已暂停、不在工作时段、正在使用电池或没有槽位。请稍候、恢复已暂停的电脑，或在“设置”中更改运行任务的时间。',
  },
  'job-waiting': {
    en: 'The job “{job}” is not moving.',
    zh: '作业“{job}”暂无进展。',
  },
};
