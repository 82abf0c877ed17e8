// What core/job/python/labreduce_driver.py offers the engine, whichever Python runs it.

/** Everything crosses as JSON text, or as its bytes. The driver stops when a call gives it neither. */
export type Callbacks = Record<string, (...given: never[]) => string | Uint8Array | void>;

/** The driver catches every exception, so a call throws only if the interpreter itself has broken. */
export interface Driver {
  install(sources: string): void;
  outline(host: Callbacks, seed: string): string | undefined;
  perform(host: Callbacks, spec: string): string | undefined;
  call_back_each(step: string, reducers: number, argumentLines: string): string;
}
