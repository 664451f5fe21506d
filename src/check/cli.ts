#!/usr/bin/env node
/** The entry point of `redthread-check`. */
import { runProgram } from './program.ts';

// A reader that has seen enough, as `head` has, is no fault.
process.stdout.on('error', () => {});
void runProgram(process.argv.slice(2), process.env.REDISCLI_AUTH).then(({ stdout, stderr, code }) => {
  process.stderr.write(stderr, () => process.stdout.write(stdout, () => process.exit(code)));
});
