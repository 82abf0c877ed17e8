/** Settings and quotas count sizes in powers of 1024, as `50GB` in a settings file does. */
const GIGABYTE = 2 ** 30;

export const fromGigabytes = (gigabytes: number): number => Math.round(gigabytes * GIGABYTE);

/** With the fewest decimals that mean the same bytes, so a size comes back as it was typed. */
export function toGigabytes(bytes: number): number {
  const exact = bytes / GIGABYTE;
  const rounded = Array.from({ length: 7 }, (_, decimals) => Number(exact.toFixed(decimals)));
  // The command line rounds its sizes down to a byte.
  return rounded.find((size) => Math.abs(fromGigabytes(size) - bytes) <= 1) ?? Number(exact.toPrecision(4));
}

export const formatGigabytes = (bytes: number): string => `${toGigabytes(bytes)} GB`;
