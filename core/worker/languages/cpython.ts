// The driver on an environment's own Python, in a child of the runner. core/job/python/labreduce_cpython.py is the
// other side, and describes the messages.
import { randomBytes } from 'node:crypto';
import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { UserError } from '../../errors.ts';
import { FrameReader, PREFIX_BYTES } from '../../frames.ts';
import { BlockingChild } from './blocking-child.ts';
import type { Print } from './language.ts';
import { PYTHON_FOLDER } from './pyodide.ts';
import type { Callbacks, Driver } from './python-driver.ts';
import { Tray, TRAY_BYTES } from './python-tray.ts';

const MINOR_VERSION_MIN = 10;
/** A slot is one core, and each of these libraries would otherwise start a thread for every core of the PC. */
const THREAD_LIMITS = ['OMP', 'OPENBLAS', 'MKL', 'BLIS', 'NUMEXPR', 'NUMBA', 'RAYON']
  .map((library) => `${library}_NUM_THREADS`)
  .concat('VECLIB_MAXIMUM_THREADS', 'POLARS_MAX_THREADS', 'LOKY_MAX_CPU_COUNT');

interface Head {
  items: unknown[];
  body: 'text' | 'bytes' | null;
  /** The body's length, if it is on the tray. */
  onTray?: number;
  /** The log has a mark after all that was printed before this message. */
  afterLog?: boolean;
}

export function cpythonDriver(prefix: string, print: Print): Driver {
  const python = new PythonProcess(prefix, print);
  const text = (host: Callbacks, ...call: unknown[]): string | undefined =>
    (python.call(call, host) ?? undefined) as string | undefined;
  let version: number[] = [];
  return {
    install(sources) {
      version = python.serve({}) as number[];
      text({}, 'install', sources);
    },
    outline(host, seed) {
      if (version[1]! >= MINOR_VERSION_MIN) return text(host, 'outline', seed);
      const detail = { fault: 'old-python', version: version.join('.'), least: `3.${MINOR_VERSION_MIN}` };
      const message = `This environment has Python ${detail.version}, and a Python job needs ${detail.least} or later. Name a newer python among its packages.`;
      throw new UserError('job-invalid', message, { ...detail, field: 'packages' });
    },
    perform: (host, spec) => text(host, 'perform', spec),
    call_back_each: (step, reducers, lines) => text({}, 'call_back_each', step, reducers, lines)!,
  };
}

class PythonProcess {
  readonly #child: BlockingChild;
  readonly #log: MarkedLog;
  readonly #tray = new Tray();
  readonly #reader = new FrameReader();
  readonly #frames: Buffer[] = [];
  #marksDue = 0;

  constructor(prefix: string, print: Print) {
    const mark = randomBytes(8).toString('hex');
    this.#log = new MarkedLog(`\0${mark}`, print);
    this.#child = new BlockingChild({
      program: join(prefix, process.platform === 'win32' ? 'python.exe' : 'bin/python3'),
      // -u also stops C from holding back what it prints, and -s leaves out the packages in a user's home.
      args: [
        '-u',
        '-s',
        '-B',
        '-X',
        'utf8',
        '-X',
        'faulthandler',
        join(PYTHON_FOLDER, 'labreduce_cpython.py'),
        mark,
        this.#tray.path,
        String(TRAY_BYTES),
      ],
      cwd: mkdtempSync(join(tmpdir(), 'labreduce-python-')),
      env: {
        ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^PYTHON/i.test(name))),
        ...Object.fromEntries(THREAD_LIMITS.map((name) => [name, '1'])),
        // With a random seed, the order of a set would differ between PCs.
        PYTHONHASHSEED: '0',
      },
    });
  }

  call(items: unknown[], host: Callbacks): unknown {
    this.#send(items);
    return this.serve(host);
  }

  /** Answers Python's calls until a result comes. */
  serve(host: Callbacks): unknown {
    for (;;) {
      const [name, ...given] = this.#receive() as [string, ...never[]];
      if (name === 'return') return given[0];
      this.#send(['return', host[name]!(...given) ?? null]);
    }
  }

  #send(items: unknown[]): void {
    const last = items.at(-1);
    const body = typeof last === 'string' ? Buffer.from(last) : last instanceof Uint8Array ? last : undefined;
    const head: Head = body ? { items: items.slice(0, -1), body: 'text' } : { items, body: null };
    if (body?.length && this.#tray.put(body)) head.onTray = body.length;
    const attached = head.onTray ? undefined : body;
    const line = Buffer.from(`${JSON.stringify(head)}\n`);
    const message = Buffer.allocUnsafeSlow(PREFIX_BYTES + line.length + (attached?.length ?? 0));
    message.set(line, message.writeUInt32BE(message.length - PREFIX_BYTES));
    if (attached) message.set(attached, PREFIX_BYTES + line.length);
    this.#child.write(message);
  }

  #receive(): unknown[] {
    while (this.#frames.length === 0) this.#takeEvent();
    const message = this.#frames.shift()!;
    const headEnd = message.indexOf('\n');
    const { items, body, onTray, afterLog } = JSON.parse(message.toString('utf8', 0, headEnd)) as Head;
    if (afterLog) this.#marksDue++;
    while (this.#log.marks < this.#marksDue) this.#takeEvent();
    const bytes = onTray ? this.#tray.take(onTray) : message.subarray(headEnd + 1);
    return body ? [...items, body === 'text' ? bytes.toString() : bytes] : items;
  }

  #takeEvent(): void {
    const event = this.#child.next();
    switch (event.kind) {
      case 'channel':
        return void this.#frames.push(...this.#reader.read(event.bytes));
      case 'log':
        return this.#log.add(event.bytes);
      case 'unstarted':
        throw new Error(`it did not start: ${event.message}`);
      case 'ended':
        // Something on the PC did this, such as a shutdown, and the node blames the PC for a runner that ends so.
        if (/^SIG(KILL|TERM|INT|HUP)$/.test(event.signal ?? '')) process.kill(process.pid, 'SIGKILL');
        throw new Error(event.signal ?? `exit code ${event.code}`);
    }
  }
}

/** Prints a stream without its marks, and counts them. A mark starts with a NUL, and has no other. */
export class MarkedLog {
  marks = 0;
  readonly #mark: string;
  readonly #print: Print;
  readonly #decoder = new TextDecoder();
  /** What may be the start of a mark. */
  #held = '';

  constructor(mark: string, print: Print) {
    this.#mark = mark;
    this.#print = print;
  }

  add(bytes: Uint8Array): void {
    const pieces = (this.#held + this.#decoder.decode(bytes, { stream: true })).split(this.#mark);
    this.marks += pieces.length - 1;
    const last = pieces.at(-1)!;
    const tail = last.slice(Math.max(0, last.lastIndexOf('\0')));
    this.#held = this.#mark.startsWith(tail) ? tail : '';
    const text = pieces.join('');
    if (text.length > this.#held.length) this.#print(text.slice(0, text.length - this.#held.length));
  }
}
