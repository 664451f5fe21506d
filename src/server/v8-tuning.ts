import { setFlagsFromString } from 'node:v8';

const FLAGS = [
  // V8's budgets for inlining suit pages that must start quickly. A command passes through dozens of small functions,
  // and with larger budgets it takes an eighth fewer instructions.
  '--max-inlined-bytecode-size=800',
  '--max-inlined-bytecode-size-small=64',
  '--max-inlined-bytecode-size-cumulative=3000',
  '--max-inlined-bytecode-size-absolute=20000',
  // The code that all types share meets more than four shapes, at which V8 would turn to a slow, general look-up.
  '--max-valid-polymorphic-map-count=16',
  // A full collection at the wrong moment makes V8 take a command's objects for lasting, and allocate them so for good.
  '--no-allocation-site-pretenuring',
  // So few objects outlive a command that waking threads to help move them costs more than it saves.
  '--no-parallel-scavenge',
];

/**
 * Flags hold for the whole process, so this is for the command line alone. Call it once the threads have started:
 * after a change of flags, V8 refuses the compiled code that Node keeps of its own modules.
 */
export function tuneV8(): void {
  for (const flag of FLAGS) setFlagsFromString(flag);
}
