import { setFlagsFromString } from 'node:v8';

/**
 * V8's budgets for inlining suit pages that must start quickly. A command passes through dozens of small functions,
 * and with larger budgets it takes an eighth fewer instructions.
 */
const FLAGS = [
  '--max-inlined-bytecode-size=800',
  '--max-inlined-bytecode-size-small=64',
  '--max-inlined-bytecode-size-cumulative=3000',
  '--max-inlined-bytecode-size-absolute=20000',
];

/**
 * Flags hold for the whole process, so this is for the command line alone. Call it once the threads have started:
 * after a change of flags, V8 refuses the compiled code that Node keeps of its own modules.
 */
export function raiseInliningBudgets(): void {
  for (const flag of FLAGS) setFlagsFromString(flag);
}
