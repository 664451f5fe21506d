/**
 * Keeps heavy code out of the core's bundle, all of which V8 parses at every start.
 *
 * A source file named `*.lazy.ts` exports only functions. Tests and tools import it like any other. For the core, it and
 * all that only it leads to become a bundle of their own, and in its place stand functions of the same names that load
 * that bundle when one is first called. What the part imports from the rest is handed to it then, so that there is one
 * copy of every class and constant.
 */
import { readFileSync } from 'node:fs';
import { basename, dirname, relative, resolve, sep } from 'node:path';
import { build } from 'esbuild';

const LAZY_FILE = /\.lazy\.ts$/;
const IMPORT = /^(?:import|export) \{([^}]*)\} from '(\.[^']+\.ts)'/gm;

/** The files whose values `entry` needs, each with the names that are imported from it. It does not enter `isBorder`. */
function walk(entry, isBorder) {
  const files = new Map([[entry, new Set()]]);
  for (const file of files.keys()) {
    if (file !== entry && isBorder(file)) continue;
    for (const [, list, specifier] of readFileSync(file, 'utf8').matchAll(IMPORT)) {
      const target = resolve(dirname(file), specifier);
      const names = [...list.matchAll(/(?:^|,)\s*(?!type\s)([\w$]+)/g)].map(([, name]) => name);
      files.set(target, new Set([...(files.get(target) ?? []), ...names]));
    }
  }
  return files;
}

function replacing(contentsOf) {
  const load = ({ path }) => {
    const contents = contentsOf(path);
    return contents === undefined ? undefined : { contents, resolveDir: dirname(path) };
  };
  return { name: 'lazy-parts', setup: (bundler) => bundler.onLoad({ filter: /\.ts$/ }, load) };
}

/**
 * Bundles the lazy parts of the program at `entry` with these options. Returns their metafiles, and the plugin with
 * which the program itself must be bundled.
 */
export async function buildLazyParts(entry, options) {
  const root = options.absWorkingDir;
  const isLazy = (file) => LAZY_FILE.test(file);
  const idOf = (file) => JSON.stringify(relative(root, file).replaceAll(sep, '/'));
  const eager = walk(resolve(root, entry), isLazy);
  const entries = [...eager.keys()].filter(isLazy);
  const isShared = (file) => eager.has(file) || isLazy(file);
  const parts = new Map();
  for (const part of entries) {
    const shared = [...walk(part, isShared)].filter(([file]) => file !== part && isShared(file));
    parts.set(part, new Map(shared));
    entries.push(...shared.map(([file]) => file).filter((file) => isLazy(file) && !entries.includes(file)));
  }

  function standIn(part) {
    const shared = [...parts.get(part)].map(([file, names], index) => ({ file, names: [...names], index }));
    const exported = new Set([eager, ...parts.values()].flatMap((files) => [...(files.get(part) ?? [])]));
    const loader = JSON.stringify(resolve(root, 'src/system/lazy-part.ts'));
    const table = shared.map(
      ({ file, names, index }) => `${idOf(file)}: {${names.map((n) => `${n}: _${index}.${n}`)}}`,
    );
    return [
      `import { LazyPart } from ${loader};`,
      ...shared.map(({ file, index }) => `import * as _${index} from ${JSON.stringify(file)};`),
      `const part = new LazyPart('${basename(part, '.ts')}', () => ({${table}}));`,
      ...[...exported].map((n) => `export function ${n}(...a) { return (part.functions ?? part.load()).${n}(...a); }`),
    ].join('\n');
  }

  const builds = [...parts].map(([part, shared]) => {
    const borrow = (file) => `export const { ${[...shared.get(file)]} } = shared[${idOf(file)}];`;
    return build({
      ...options,
      entryPoints: [part],
      globalName: 'functions',
      banner: { js: `${options.banner.js} module.exports = (shared) => {` },
      footer: { js: 'return functions; };' },
      plugins: [replacing((file) => (shared.has(file) ? borrow(file) : undefined))],
    });
  });
  return {
    metafiles: (await Promise.all(builds)).map(({ metafile }) => metafile),
    plugin: replacing((file) => (parts.has(file) ? standIn(file) : undefined)),
  };
}
