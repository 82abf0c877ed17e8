// Test PCs in Linux network namespaces. Even the switch has its own, so nothing reaches the machine's network.
import { execFileSync, spawnSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';

const works = (program: string, ...args: string[]) =>
  spawnSync(program, args, { stdio: 'ignore' }).status === 0;

function probe(): boolean {
  const name = `lr-probe-${randomBytes(4).toString('hex')}`;
  if (works('ip', 'netns', 'add', name)) {
    const able = works('ip', 'netns', 'exec', name, 'nft', 'list', 'ruleset');
    if (works('ip', 'netns', 'delete', name) && able) return true;
  }
  console.warn(
    'Skipping the tests that need network namespaces: they take Linux, root, iproute2 and nftables.',
  );
  return false;
}

/** For `test.skipIf(!hasNamespaces)`. */
export const hasNamespaces = probe();

export interface Host {
  /** For `ip netns exec`. */
  namespace: string;
  address: string;
  /** Its port on the switch. */
  port: string;
}

const ip = (namespace: string, ...commands: string[]) =>
  void execFileSync('ip', ['-n', namespace, '-batch', '-'], { input: commands.join('\n') });

/** One switch, and hosts on it with no default route. Stop their processes before disposing of it. */
export class Lan implements Disposable {
  readonly hosts: Host[] = [];
  readonly switch = `lr-${randomBytes(4).toString('hex')}`;
  readonly #prefix: string;
  readonly #bits: number;

  /** Hosts are `prefix`.1, `prefix`.2 and so on. */
  constructor(count: number, { prefix = '10.77.0', bits = 24 } = {}) {
    this.#prefix = prefix;
    this.#bits = bits;
    execFileSync('ip', ['netns', 'add', this.switch]);
    ip(this.switch, 'link add br0 type bridge mcast_snooping 0', 'link set br0 up');
    this.#nft('add table bridge lab', 'add chain bridge lab cuts { type filter hook forward priority 0; }');
    for (let index = 0; index < count; index++) this.add();
  }

  get namespaces(): string[] {
    return this.hosts.map((host) => host.namespace);
  }

  add(address = `${this.#prefix}.${this.hosts.length + 1}`): Host {
    const port = `p${this.hosts.length + 1}`;
    const host = { namespace: `${this.switch}-${port}`, address, port };
    execFileSync('ip', ['netns', 'add', host.namespace]);
    this.hosts.push(host);
    ip(
      this.switch,
      `link add ${port} type veth peer name eth0 netns ${host.namespace}`,
      `link set ${port} master br0 up`,
    );
    this.ip(host, 'link set lo up', `address add ${address}/${this.#bits} dev eth0`, 'link set eth0 up');
    return host;
  }

  /** Runs `ip` commands on a host. */
  ip(host: Host, ...commands: string[]): void {
    ip(host.namespace, ...commands);
  }

  /** Runs a program on a host, and gives its output. */
  exec(host: Host, command: string[], input?: string): string {
    return execFileSync('ip', ['netns', 'exec', host.namespace, ...command], { input, encoding: 'utf8' });
  }

  /** Silently drops what `from` sends to `to`. ARP still passes, as it does through a firewall. */
  cutOneWay(from: Host[], to: Host[]): void {
    if (from.length === 0 || to.length === 0) return;
    const ports = (hosts: Host[]) => `{ ${hosts.map((host) => `"${host.port}"`).join(', ')} }`;
    this.#nft(`add rule bridge lab cuts iifname ${ports(from)} oifname ${ports(to)} ether type ip drop`);
  }

  /** Cuts these hosts off from `others`, or from all the rest, as a pulled cable does. */
  cut(some: Host[], others = this.hosts.filter((host) => !some.includes(host))): void {
    this.cutOneWay(some, others);
    this.cutOneWay(others, some);
  }

  blockMulticast(): void {
    this.#nft('add rule bridge lab cuts ip daddr 224.0.0.0/4 drop');
  }

  /** A firewall on the host that lets it call out, and lets no connection in. */
  blockIncoming(host: Host): void {
    this.#nft(`add rule bridge lab cuts oifname "${host.port}" tcp flags & (syn | ack) == syn drop`);
  }

  /** Undoes every cut and block. */
  heal(): void {
    this.#nft('flush chain bridge lab cuts');
  }

  /** Limits a host's link in each direction. `rate` is written as `100mbit` or `1gbit`. */
  shape(host: Host, rate: string): void {
    const limit = ['root', 'tbf', 'rate', rate, 'burst', '256kb', 'latency', '10ms'];
    execFileSync('tc', ['-n', host.namespace, 'qdisc', 'replace', 'dev', 'eth0', ...limit]);
    execFileSync('tc', ['-n', this.switch, 'qdisc', 'replace', 'dev', host.port, ...limit]);
  }

  readdress(host: Host, address: string): void {
    this.ip(host, 'address flush dev eth0', `address add ${address}/${this.#bits} dev eth0`);
    host.address = address;
  }

  [Symbol.dispose](): void {
    for (const namespace of [...this.namespaces, this.switch]) works('ip', 'netns', 'delete', namespace);
  }

  #nft(...commands: string[]): void {
    execFileSync('ip', ['netns', 'exec', this.switch, 'nft', '-f', '-'], {
      input: `${commands.join('\n')}\n`,
    });
  }
}
