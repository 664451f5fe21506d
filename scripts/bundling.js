import { fileURLToPath } from 'node:url';
import compileKernels from './compile-kernels.js';

// Any bundle may import them.
await compileKernels();

/**
 * esbuild's options for code that must be fast.
 *
 * The bundle is an ES module, but its code sits inside one function. V8 assumes that any top-level `var` of a module
 * may change, and esbuild turns every constant and class into one; in a function, it sees that they never do and
 * folds them into the machine code. That alone nearly halves the core's time for a GET.
 */
export const FAST_BUNDLE = {
  absWorkingDir: fileURLToPath(new URL('..', import.meta.url)),
  tsconfig: 'tsconfig.json',
  bundle: true,
  packages: 'external',
  platform: 'node',
  target: 'node20',
  format: 'iife',
  banner: {
    js: "import { createRequire as createBundleRequire } from 'node:module'; const require = createBundleRequire(import.meta.url), bundleUrl = import.meta.url;",
  },
  define: { 'import.meta.url': 'bundleUrl' },
  minifySyntax: true,
  logLevel: 'warning',
};

/** What makes a bundle a CommonJS module. A thread then starts sooner, as it need not load Node's ES module loader. */
export const COMMON_JS = {
  banner: {
    // An application's bundler may put it in an ES module, which has no `__filename`.
    js: "'use strict'; const bundleUrl = typeof __filename === 'string' ? require('node:url').pathToFileURL(__filename).href : '';",
  },
  define: FAST_BUNDLE.define,
  outExtension: { '.js': '.cjs' },
};

/**
 * Reading and parsing the core's bundle is the longest part of a start. Without its comments it is plain ASCII, which
 * V8 keeps at one byte a character. Names stay, for stack traces and profiles.
 */
export const COMPACT = { minifyWhitespace: true, lineLimit: 120 };
