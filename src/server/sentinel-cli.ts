#!/usr/bin/env node
/** The `redthread-sentinel` program, which is `redthread-server` with `--sentinel`. */
process.argv.push('--sentinel');
void import(new URL('cli.js', import.meta.url).href);
