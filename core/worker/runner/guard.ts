import { registerHooks } from 'node:module';

/**
 * Job code sees only its realm, and no function can be built from text outside it. Should it find a way out
 * all the same, the permission model denies it files and processes, and this removes what that leaves open.
 */
export function closeDoors(): void {
  // Node 24 gained this late, and without it the thread API is merely out of reach.
  (process.permission as { drop?(scope: string): void }).drop?.('worker');
  registerHooks({
    resolve(specifier) {
      throw new Error(`A job cannot load "${specifier}".`);
    },
  });
  for (const name of ['fetch', 'WebSocket', 'EventSource']) Reflect.deleteProperty(globalThis, name);
  for (const name of ['getBuiltinModule', 'binding', 'kill', '_kill', '_debugProcess']) {
    Reflect.deleteProperty(process, name);
  }
}
