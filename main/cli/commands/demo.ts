import { once } from 'node:events';
import type { Command } from 'commander';

import { say, stopSignal, wholeNumber } from '../shared.ts';

async function showPage(url: string, open: boolean): Promise<void> {
  console.log(url);
  if (open) await (await import('../../open-page.ts')).openPage(url);
}

async function demo({ pcs, open }: { pcs: number; open: boolean }): Promise<void> {
  const stopped = once(stopSignal(), 'abort');
  const { startDemo } = await import('../../demo/index.ts');
  say(`Starting ${pcs} practice PCs. Nothing leaves this one.`);
  await using running = await startDemo(pcs);
  say(`To use it from another terminal: labreduce --home "${running.home}" status`);
  say('Ctrl-C ends it and deletes its data.');
  await showPage(running.uiUrl, open);
  await Promise.race([stopped, running.failure]);
}

async function desktop({ open }: { open: boolean }, command: Command): Promise<void> {
  const { home } = command.optsWithGlobals<{ home?: string }>();
  const { openDesktopApp } = await import('../../desktop/launch.ts');
  const obstacle = await openDesktopApp(home, say);
  if (!obstacle) return;
  say(`${obstacle}, so LabReduce runs in your browser instead. Ctrl-C ends it.`);

  const stopped = once(stopSignal(), 'abort');
  const { superviseNode } = await import('../../desktop/supervisor.ts');
  const failure = Promise.withResolvers<never>();
  let shown: string | undefined;
  await using _supervisor = superviseNode(home, {
    onNode(_, uiUrl) {
      if (!uiUrl || uiUrl === shown) return;
      shown = uiUrl;
      showPage(shown, open).catch(failure.reject);
    },
    onFailure: (message) => (shown ? say(message) : failure.reject(new Error(message))),
  });
  await Promise.race([stopped, failure.promise]);
}

export function addDemoCommands(program: Command): void {
  program
    .command('demo')
    .description('start a practice cluster on this PC, whose PCs you can switch off or slow down')
    .option('--pcs <n>', 'how many PCs', wholeNumber(2, 40), 6)
    .option('--no-open', 'only print the address')
    .action(demo);
  program
    .command('desktop')
    .description('open the desktop app from a checkout, or else serve the same UI to a browser')
    .option('--no-open', "only print the browser UI's address")
    .action(desktop);
}
