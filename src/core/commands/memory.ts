import { Flag, family } from './command.ts';
import { helpFor } from './command-table.ts';
import { SYNTAX_ERROR } from './errors.ts';
import { keyAt } from './key-specs.ts';
import { Options, parsed } from './options.ts';

/** Sizes are counted and never sampled, so the number is only checked. */
const USAGE_OPTIONS = new Options({
  samples: parsed((args, at) => {
    if (args.integer(at) < 0) throw SYNTAX_ERROR;
  }),
});

export const memoryCommands = family({ group: 'server', categories: [] }, [
  { name: 'memory', arity: -2, flags: Flag.None, since: '4.0.0', syntax: '', summary: 'Tells where the memory goes.' },
  {
    name: 'memory|usage',
    arity: -3,
    flags: Flag.Readonly,
    keys: [keyAt(2, 'RO')],
    since: '4.0.0',
    syntax: 'key [SAMPLES count]',
    summary: 'Gives the bytes that a key and its value take.',
    run({ db, args, reply }) {
      USAGE_OPTIONS.read(args, 3);
      reply.value(db.inspect(args.bytes(2))?.sizeBytes ?? null);
    },
  },
  helpFor('memory', '4.0.0'),
]);
