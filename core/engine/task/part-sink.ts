import { ChunkWriter } from '../../formats/chunk/chunk-file.ts';
import { partName } from '../../formats/export/part-name.ts';
import type { SealedChunk } from '../../formats/types.ts';
import type { TaskStats } from '../../job/types.ts';
import { Bytes, compareBytes } from '../codec/bytes.ts';
import { checkOutputBytes } from '../errors.ts';
import { readKey, STRING_KEY, writeKey } from '../codec/keys.ts';
import { UnitWriter } from '../codec/pairs.ts';
import type { Sink, TaskResult } from '../types.ts';
import type { TaskMonitor } from '../task-monitor.ts';

const UNIT_BYTES = 64 * 1024;
/** A unit holds at most this share of the pairs before it, so that the next job can divide even a short result. */
const UNIT_SHARE = 1 / 64;
const WRITE_BYTES = 256 * 1024;
const CHUNK_BYTES = 32 * 2 ** 20;

export interface PartSpec {
  folder: string;
  number: number;
  /** Whether the part will be merged with others, and so must record what each pair was grouped on. */
  merges: boolean;
  outputBytesMax: number;
  salt?: string | undefined;
}

/** Writes one part of a result as chunks of `pairs`. */
export class PartSink implements Sink {
  readonly sealed: SealedChunk[] = [];
  readonly #spec: PartSpec;
  readonly #monitor: Pick<TaskMonitor, 'guard'>;
  readonly #unit = new UnitWriter();
  readonly #out = new Bytes(WRITE_BYTES + 2 * UNIT_BYTES);
  readonly #ownKey = new Bytes();
  #writer: ChunkWriter | undefined;
  #unitPairsMax = 1;
  #pairs = 0;
  #bytes = 0;
  #group = Bytes.from(Uint8Array.of(0));
  #groupIsNew = false;
  /** Until a group is started, each pair's merge key is the greatest key emitted so far. */
  #followsKeys: boolean;

  constructor(spec: PartSpec, monitor: Pick<TaskMonitor, 'guard'>) {
    this.#spec = spec;
    this.#monitor = monitor;
    this.#followsKeys = spec.merges;
  }

  startGroup(keyBytes: Uint8Array): void {
    this.enterGroup(Bytes.from(keyBytes));
  }

  /** The same without a copy: `key` must not change while the group's pairs come. */
  enterGroup(key: Bytes): void {
    this.#group = key;
    this.#groupIsNew = true;
    this.#followsKeys = false;
  }

  readonly emit = (key: unknown, value: unknown): void => {
    if (this.#followsKeys) this.#follow(key);
    this.#unit.add(key, value, this.#groupToNote());
    this.#added();
  };

  /** Emits the group's own key, without decoding it if it is a string. */
  emitGroup(value: unknown): void {
    const key = this.#group;
    if (key.buffer[0] !== STRING_KEY) return this.emit(readKey(key, 0, key.length), value);
    this.#unit.addStringKey(key, value, this.#groupToNote());
    this.#added();
  }

  finish(stats: TaskStats): TaskResult {
    this.#endUnit();
    this.#seal();
    const counted = { ...stats, recordsOut: this.#pairs, bytesOut: this.#bytes, table: this.#unit.table() };
    return { kind: 'part', chunks: this.sealed, tally: counted };
  }

  [Symbol.dispose](): void {
    this.#writer?.[Symbol.dispose]();
  }

  #follow(key: unknown): void {
    const own = this.#ownKey;
    const group = this.#group;
    own.length = 0;
    writeKey(own, key);
    if (compareBytes(own.view, 0, own.length, group.view, 0, group.length) <= 0) return;
    group.length = 0;
    group.copy(own, 0, own.length);
    this.#groupIsNew = true;
  }

  #groupToNote(): Bytes | undefined {
    return this.#spec.merges && (this.#groupIsNew || this.#unit.pairs === 0) ? this.#group : undefined;
  }

  #added(): void {
    this.#groupIsNew = false;
    if (this.#unit.pairs >= this.#unitPairsMax || this.#unit.bytes >= UNIT_BYTES) this.#endUnitGuarded();
  }

  #endUnitGuarded(): void {
    this.#monitor.guard(() => this.#endUnit());
  }

  #endUnit(): void {
    const { pairs, bytes, textBytes } = this.#unit;
    if (pairs === 0) return;
    if (!this.#writer) {
      this.#writer = new ChunkWriter(this.#spec.folder, this.#spec.salt);
      this.#writer.beginSegment(partName(this.#spec.number), { format: 'pairs' }, this.sealed.length > 0);
    }
    // The index may point only at the start of a unit, so the unit's first pair stands for all its bytes.
    this.#writer.addRecord(bytes, this.#pairs + 1);
    this.#writer.records += pairs - 1;
    this.#pairs += pairs;
    this.#bytes += textBytes;
    checkOutputBytes(this.#bytes, this.#spec.outputBytesMax);
    this.#unitPairsMax = Math.ceil(Math.min(UNIT_BYTES, this.#pairs * UNIT_SHARE));
    this.#unit.moveTo(this.#out);
    if (this.#writer.bytes >= CHUNK_BYTES) this.#seal();
    else if (this.#out.length >= WRITE_BYTES) this.#write(this.#writer);
  }

  #write(writer: ChunkWriter): void {
    writer.write(this.#out.used());
    this.#out.length = 0;
  }

  #seal(): void {
    if (!this.#writer) return;
    this.#write(this.#writer);
    this.sealed.push(this.#writer.seal());
    this.#writer = undefined;
  }
}
