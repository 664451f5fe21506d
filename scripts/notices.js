import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

/** Writes the licence of each library that esbuild has put into a bundle to dist/NOTICES.txt. */
export function writeNotices(root, metafiles) {
  const inputs = metafiles.flatMap((metafile) => Object.keys(metafile.inputs));
  const folders = new Set(inputs.flatMap((path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []));
  const notices = [...folders].sort().map((folder) => {
    const read = (name) => readFileSync(join(root, folder, name), 'utf8');
    const { name, version } = JSON.parse(read('package.json'));
    const licence = readdirSync(join(root, folder)).find((file) => /^(licen[cs]e|copying)/i.test(file));
    if (!licence) throw new Error(`${name} is bundled, and has no licence file`);
    return `${name} ${version}\n\n${read(licence).trim()}\n`;
  });
  writeFileSync(join(root, 'dist/NOTICES.txt'), notices.join('\n\n'));
}
