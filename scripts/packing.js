// An install from git needs the script `prepare`. A tarball is built already, and npm would warn of that script there.
// So it has another name while the tarball is made:   node scripts/packing.js begin | end
// No other script would do: a global install from git runs only those that npm warns of. Every build runs `end`, which
// mends package.json after a pack that was interrupted.
import { readFileSync, writeFileSync } from 'node:fs';

const NAMES = ['"prepare":', '"prepare:from-git":'];
const [from, to] = process.argv[2] === 'begin' ? NAMES : NAMES.toReversed();
const path = new URL('../package.json', import.meta.url);
const manifest = readFileSync(path, 'utf8');
if (manifest.includes(from)) writeFileSync(path, manifest.replace(from, to));
