// Tells from a file's first bytes which platforms can run it.

/** Enough for a Windows header, which follows a DOS program. */
export const HEADER_BYTES = 4096;

const ELF_CPUS: Record<number, string> = { 0x3e: 'x64', 0xb7: 'arm64' };
const PE_CPUS: Record<number, string> = { 0x8664: 'x64', 0xaa64: 'arm64' };
const MACH_CPUS: Record<number, string> = { 0x1000007: 'x64', 0x100000c: 'arm64' };

/** Names such as `linux-x64`: none if it is no binary, and several for a universal Mac one. */
export function platformsOf(header: Buffer): string[] {
  if (header.length < 64) return [];
  const named = (system: string, cpus: Record<number, string>, cpu: number): string =>
    `${system}-${cpus[cpu] ?? `cpu${cpu}`}`;
  switch (header.readUInt32BE(0)) {
    case 0x7f454c46:
      return [named('linux', ELF_CPUS, header.readUInt16LE(18))];
    case 0xcffaedfe:
      return [named('darwin', MACH_CPUS, header.readUInt32LE(4))];
    case 0xcafebabe:
      return Array.from({ length: header.readUInt32BE(4) }, (_, index) =>
        named('darwin', MACH_CPUS, header.readUInt32BE(8 + 20 * index)),
      );
  }
  const start = header.readUInt32LE(60);
  const isPe =
    header.toString('latin1', 0, 2) === 'MZ' && header.toString('latin1', start, start + 4) === 'PE\0\0';
  return isPe ? [named('win32', PE_CPUS, header.readUInt16LE(start + 4))] : [];
}
