// Follows the election through the nodes' logs, which costs no command and works across namespaces.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { until, type Pc } from './nodes.ts';

export interface Roles {
  time: string;
  epoch: number;
  master: string;
  backup: string | null;
  online: number;
  went: string[];
}

export function rolesLogged(pc: Pc): Roles[] {
  const path = join(pc.home, 'logs', 'node.log');
  const lines = existsSync(path) ? readFileSync(path, 'utf8').split('\n').slice(0, -1) : [];
  return lines.filter((line) => line.includes('The cluster has changed')).map((line) => JSON.parse(line));
}

/** Waits until these PCs are one cluster. `at` is when the last of them knew it. */
export function oneCluster(pcs: Pc[]) {
  return until(`${pcs.map((pc) => pc.name).join(', ')} to form one cluster`, () => {
    const latest = pcs.map((pc) => rolesLogged(pc).at(-1)!);
    const { master, backup, epoch } = latest[0]!;
    const agreed = latest.every(
      (roles) =>
        roles.master === master &&
        roles.backup === backup &&
        roles.epoch === epoch &&
        roles.online === pcs.length,
    );
    const named = (name: string | null) => pcs.find((pc) => pc.name === name);
    if (!agreed || !named(master) || (pcs.length > 1 && !named(backup))) return undefined;
    const at = Math.max(...latest.map((roles) => Date.parse(roles.time)));
    return { master: named(master)!, backup: named(backup)!, epoch, at };
  });
}
