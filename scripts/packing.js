// An install from git needs the script `prepare`. A tarball is built already, and npm would warn of that script there.
// So it has another name while the tarball is made:   node scripts/packing.js begin | end
import { readFileSync, writeFileSync } from 'node:fs';

const NAMES = ['"prepare":', '"prepare:from-git":'];
const [from, to] = process.argv[2] === 'begin' ? NAMES : NAMES.toReversed();
const path = new URL('../package.json', import.meta.url);
writeFileSync(path, readFileSync(path, 'utf8').replace(from, to));
