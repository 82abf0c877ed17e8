import { X509Certificate } from 'node:crypto';
import { join } from 'node:path';
import * as z from 'zod';
import { readReplaceable, saveIfRoom } from '../saved.ts';

export interface Certificate {
  key: string;
  cert: string;
  fingerprint: string;
}

const savedSchema = z.object({ owner: z.string(), key: z.string(), cert: z.string() });

export const fingerprintOf = (certificate: X509Certificate | undefined): string =>
  certificate?.fingerprint256.replaceAll(':', '') ?? 'none';

/** Made afresh when `owner` changes, so that clones never share a private key. Nobody checks its dates. */
export async function openCertificate(home: string, owner: string): Promise<Certificate> {
  const path = join(home, 'certificate.json');
  let saved = await readReplaceable(path, savedSchema);
  if (saved?.owner !== owner) {
    const { generate } = (await import('selfsigned')).default;
    const subject = [{ name: 'commonName', value: 'labreduce' }];
    const made = await generate(subject, { keyType: 'ec', curve: 'P-256', algorithm: 'sha256' });
    saved = { owner, key: made.private, cert: made.cert };
    await saveIfRoom(path, saved);
  }
  return { key: saved.key, cert: saved.cert, fingerprint: fingerprintOf(new X509Certificate(saved.cert)) };
}
