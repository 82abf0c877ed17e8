import { execFile } from 'node:child_process';
import { mkdir, readdir, readFile, realpath, stat } from 'node:fs/promises';
import { hostname, networkInterfaces } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { z } from 'zod';
import { digestOf } from './join-code.ts';
import { readReplaceable, save } from './saved.ts';
import type { NodeId } from './types.ts';

export interface Identity {
  id: NodeId;
  /** Equal for nodes that are running on one physical PC. It may change when that PC restarts. */
  hardware: string;
}

const savedSchema = z.object({ id: z.string(), folder: z.string(), adapters: z.array(z.string()) });

async function linuxAdapters(): Promise<string> {
  const read = async (name: string): Promise<string> => {
    // Only a real adapter has a device.
    await stat(`/sys/class/net/${name}/device`);
    return readFile(`/sys/class/net/${name}/address`, 'utf8');
  };
  return (
    await Promise.all((await readdir('/sys/class/net')).map((name) => read(name).catch(() => '')))
  ).join();
}

/** Text that holds the addresses of this PC's adapters, unplugged ones included, which Node does not list. */
async function describeAdapters(): Promise<string> {
  if (process.platform === 'linux') return linuxAdapters();
  const [program, args] =
    process.platform === 'win32'
      ? ['getmac', ['/fo', 'csv', '/nh']]
      : ['/usr/sbin/networksetup', ['-listallhardwareports']];
  return (await promisify(execFile)(program, args, { windowsHide: true, timeout: 20_000 })).stdout;
}

function addressesIn(text: string): string[] {
  const found = text.toLowerCase().match(/\b[\da-f]{2}([:-][\da-f]{2}){5}\b/g) ?? [];
  const all = [...new Set(found.map((mac) => mac.replaceAll('-', ':')))].filter((mac) => /[^0:]/.test(mac));
  // Locally assigned addresses, and Hyper-V's switches, may differ at each boot.
  const lasting = all.filter((mac) => !/^.[2367abef]|^00:15:5d/.test(mac));
  return (lasting.length > 0 ? lasting : all).sort();
}

/** A disk image copies the host name and the machine id, but not the network adapters. */
async function findAdapters(): Promise<string[]> {
  const real = addressesIn(await describeAdapters().catch(() => ''));
  if (real.length > 0) return real;
  const running = Object.values(networkInterfaces()).flatMap((addresses) => addresses ?? []);
  return addressesIn(running.map(({ mac }) => mac).join());
}

/**
 * The id follows from the hardware and the folder, so a clone gets its own and a re-imaged PC gets its old one
 * back. It is saved so that it outlasts an added adapter.
 */
export async function openIdentity(home: string, present?: string[]): Promise<Identity> {
  await mkdir(home, { recursive: true, mode: 0o700 });
  const path = join(home, 'identity.json');
  const [saved, folder] = await Promise.all([readReplaceable(path, savedSchema), realpath(home)]);
  const found = present ?? (await findAdapters());
  const adapters = found.length > 0 ? found : (saved?.adapters ?? []);
  const machine = digestOf('hardware', adapters.join() || hostname(), 12);
  // Containers have adapters of their own, but share a kernel, and with it the cores and the disk.
  const hardware = await readFile('/proc/sys/kernel/random/boot_id').then(
    (kernel) => digestOf('hardware', kernel, 12),
    () => machine,
  );
  // All must be there: clones share the addresses of virtual adapters.
  const samePc = saved && saved.adapters.length > 0 && saved.adapters.every((mac) => adapters.includes(mac));
  if (samePc && saved.folder === folder) return { id: saved.id, hardware };
  const id = digestOf('node', machine + folder, 12);
  await save(path, { id, folder, adapters });
  return { id, hardware };
}
