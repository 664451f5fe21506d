// Fails when a source file imports from a layer below its own, so that the layers stay free of cycles.
import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, sep } from 'node:path';
import { fileURLToPath } from 'node:url';

/** A file belongs to the longest entry that its path starts with, and may import from that entry and earlier ones. */
const LAYERS = [
  'bytes/region.ts',
  'kernels/',
  'bytes/',
  'numbers/',
  'protocol/',
  'ring/',
  'system/',
  'log/',
  'config/',
  'connection/',
  'io-workers/',
  'core/common/',
  'core/memory/',
  'core/structures/',
  'core/rdb/',
  'core/keyspace/',
  'core/command/',
  'core/clients/',
  'core/execution/',
  'core/core.ts',
  'search/text/',
  'types/',
  'search/',
  'keys/',
  'pubsub/',
  'transactions/',
  'tracking/',
  'admin/',
  'scripting/lua/',
  'scripting/',
  'persistence/',
  'replication/',
  'sentinel/',
  'cluster/',
  'server/',
  'check/',
];

const FOUNDATION = LAYERS.slice(0, LAYERS.indexOf('numbers/') + 1);

/** Layers that must stay ignorant of most of what precedes them. */
const ONLY_FROM = {
  'scripting/lua/': FOUNDATION,
  'core/structures/': [...FOUNDATION, 'core/memory/'],
};

/** The rest reach a type through the registry alone. */
const KNOWS_TYPES = ['types/', 'search/', 'keys/', 'admin/', 'server/'];

/** A handler is told its client, and a client remembers its commands, so these two name each other's types. */
const isClientOfCall = (from, target) => from === 'core/command/' && target === 'core/clients/client.ts';

const source = fileURLToPath(new URL('../src', import.meta.url));
const portable = (path) => path.replaceAll(sep, '/');
const layerOf = (file) => LAYERS.filter((layer) => file.startsWith(layer)).sort((a, b) => b.length - a.length)[0];

function mayImport(from, to) {
  if (to === 'types/' && !KNOWS_TYPES.includes(from)) return false;
  if (from === to) return true;
  return ONLY_FROM[from]?.includes(to) ?? LAYERS.indexOf(to) < LAYERS.indexOf(from);
}

const faults = [];
for (const file of readdirSync(source, { recursive: true }).map(portable)) {
  if (!file.endsWith('.ts')) continue;
  const layer = layerOf(file);
  if (!layer) faults.push(`src/${file} is in no layer`);
  for (const [, specifier] of readFileSync(join(source, file), 'utf8').matchAll(
    /(?:from|import\() ?'(\.[^']+\.ts)'/g,
  )) {
    const target = portable(join(dirname(file), specifier));
    if (isClientOfCall(layer, target)) continue;
    if (!mayImport(layer, layerOf(target))) faults.push(`src/${file} must not import src/${target}`);
  }
}

for (const fault of faults) console.error(fault);
process.exitCode = faults.length > 0 ? 1 : 0;
