// Writes the two scripts that electron-builder.yml puts in the desktop .deb.
import { mkdir, readFile, writeFile } from 'node:fs/promises';

// The stock script sets up Chromium's sandbox and AppArmor profile, and naming our own replaces it.
const stock = await readFile('node_modules/app-builder-lib/templates/linux/after-install.tpl', 'utf8');
const ours = await readFile('packaging/deb/postinst', 'utf8');

await mkdir('release', { recursive: true });
await writeFile('release/after-install.sh', `${stock}\n${ours}`);
await writeFile('release/labreduce', '#!/bin/sh\nexec /opt/LabReduce/resources/bin/labreduce "$@"\n', {
  mode: 0o755,
});
