import { mkdir, readFile, realpath } from 'node:fs/promises';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import * as z from 'zod';
import { findAdapters, findBoard, isLasting } from './hardware.ts';
import { digestOf } from './join-code.ts';
import { readReplaceable, saveIfRoom } from '../saved.ts';
import type { NodeId } from '../types.ts';

export interface Identity {
  id: NodeId;
  /** Equal for nodes that are running on one physical PC. It may change when that PC restarts. */
  hardware: string;
}

const savedSchema = z.object({
  id: z.string(),
  folder: z.string(),
  /** The MAC addresses that this PC was first seen with. */
  adapters: z.array(z.string()),
  /** MAC addresses that it has gained since. */
  laterAdapters: z.array(z.string()).default([]),
  board: z.string().optional(),
});
type Saved = z.output<typeof savedSchema>;

/** What a disk image does not copy. Cheap boards share one UUID, so an equal one is no proof by itself. */
interface HardwareFacts {
  adapters: string[];
  board: string | undefined;
}

const ADAPTERS_KEPT = 32;

const unknownAdapters = (saved: Saved, { adapters }: HardwareFacts): string[] =>
  adapters.filter((mac) => !saved.adapters.includes(mac) && !saved.laterAdapters.includes(mac));

const isOtherBoard = (saved: Saved, { board }: HardwareFacts): boolean =>
  board !== undefined && saved.board !== undefined && board !== saved.board;

/** A PC may lose adapters or gain some. A clone does both, though it shares the addresses of virtual ones. */
function isSamePc(saved: Saved, pc: HardwareFacts): boolean {
  if (isOtherBoard(saved, pc)) return false;
  const sameBoard = pc.board !== undefined && pc.board === saved.board;
  if (saved.adapters.length === 0) return sameBoard;
  const lost = saved.adapters.some((mac) => !pc.adapters.includes(mac));
  // An adapter added later may be a USB one that moves between PCs, so it counts only if the board matches too.
  const gained = sameBoard
    ? unknownAdapters(saved, pc).some(isLasting)
    : pc.adapters.some((mac) => !saved.adapters.includes(mac));
  return !(lost && gained);
}

const digestOfMachine = (text: string): string => digestOf('hardware', text || hostname(), 12);

function identify(saved: Saved | undefined, pc: HardwareFacts, folder: string): Saved {
  const { adapters, board } = pc;
  if (saved?.folder === folder && isSamePc(saved, pc)) {
    const kept = { ...saved, ...(board && { board }) };
    if (saved.adapters.length === 0) return { ...kept, adapters };
    const later = [...saved.laterAdapters, ...unknownAdapters(saved, pc).filter(isLasting)];
    return { ...kept, laterAdapters: later.slice(-ADAPTERS_KEPT) };
  }
  // Every clone that shows only its image's adapters would otherwise come to one id.
  const knownByBoard = saved && isOtherBoard(saved, pc) && unknownAdapters(saved, pc).length === 0;
  const id = digestOf('node', digestOfMachine(knownByBoard ? board! : adapters.join()) + folder, 12);
  return { id, folder, adapters: knownByBoard ? [] : adapters, laterAdapters: [], ...(board && { board }) };
}

/**
 * The id follows from the hardware and the folder, so a clone gets its own and a re-imaged PC gets its old one
 * back. It is saved so that it outlasts an adapter that is added, disabled or overlooked.
 */
export async function openIdentity(home: string, present?: string[]): Promise<Identity> {
  await mkdir(home, { recursive: true, mode: 0o700 });
  const path = join(home, 'identity.json');
  const [saved, folder, adapters, board] = await Promise.all([
    readReplaceable(path, savedSchema),
    realpath(home),
    present ?? findAdapters(),
    findBoard(),
  ]);
  const current = identify(saved, { adapters, board }, folder);
  if (!isDeepStrictEqual(current, saved)) await saveIfRoom(path, current);
  // Containers have adapters of their own, but share a kernel, and with it the cores and the disk.
  const hardware = await readFile('/proc/sys/kernel/random/boot_id').then(
    (kernel) => digestOf('hardware', kernel, 12),
    () => digestOfMachine(adapters.join() || current.adapters.join()),
  );
  return { id: current.id, hardware };
}
