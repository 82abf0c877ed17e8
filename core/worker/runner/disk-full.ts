/** The system's errors for a full disk or quota, and storage's own. */
export function isDiskFull(error: unknown): boolean {
  return (
    error instanceof Error &&
    'code' in error &&
    ['ENOSPC', 'EDQUOT', 'disk-full'].includes(String(error.code))
  );
}
