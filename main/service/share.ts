import { carryOut } from './steps.ts';
import { shareStep } from './windows.ts';

/** Completes a mode of 0o644, which Windows ignores. */
export async function shareWithUsers(path: string): Promise<void> {
  if (process.platform === 'win32') await carryOut([shareStep(path)]);
}
