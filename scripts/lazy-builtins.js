/**
 * Each thread compiles the parts of Node that it imports, which is a waste for those that most servers never use. In a
 * bundle, a stand-in loads such a part when one of its exports is first read.
 */
function standIn({ path }) {
  const getters = Object.keys(process.getBuiltinModule(path)).map((name) => `get ${name}() { return load().${name}; }`);
  const load = `let real; const load = () => (real ??= process.getBuiltinModule('${path}'));`;
  return { contents: `${load} module.exports = {${getters}};` };
}

export function lazyBuiltins(names) {
  const filter = new RegExp(`^node:(?:${names.join('|')})$`);
  return {
    name: 'lazy-builtins',
    setup(bundler) {
      bundler.onResolve({ filter }, ({ path }) => ({ path, namespace: 'lazy-builtin', sideEffects: false }));
      bundler.onLoad({ filter: /./, namespace: 'lazy-builtin' }, standIn);
    },
  };
}
