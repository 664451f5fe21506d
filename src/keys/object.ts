import { type Declaration, Flag, family } from '../core/command/command.ts';
import { helpFor } from '../core/command/command-table.ts';
import type { DebugSubcommand } from '../core/command/debug-table.ts';
import { CommandError, NO_SUCH_KEY } from '../core/command/errors.ts';
import { keyAt } from '../core/command/key-specs.ts';
import type { ReplyValue } from '../core/command/reply.ts';
import type { AccessTracker } from '../core/keyspace/access.ts';
import type { KeyRecord } from '../core/keyspace/key-record.ts';

const SWITCHING_NOTE =
  'Please note that when switching between policies at runtime LRU and LFU data will take some time to adjust.';
const NO_FREQUENCY = new CommandError(
  `ERR An LFU maxmemory policy is not selected, access frequency not tracked. ${SWITCHING_NOTE}`,
);
const NO_IDLE_TIME = new CommandError(
  `ERR An LFU maxmemory policy is selected, idle time not tracked. ${SWITCHING_NOTE}`,
);

function encodingName(record: KeyRecord): string {
  return record.definition.encodingName(record);
}

function inspector(
  name: string,
  since: string,
  summary: string,
  inspect: (record: KeyRecord, access: AccessTracker) => ReplyValue,
): Declaration {
  return {
    name: `object|${name}`,
    arity: 3,
    flags: Flag.Readonly,
    keys: [keyAt(2, 'RO')],
    since,
    tips: ['nondeterministic_output'],
    syntax: 'key',
    summary,
    run({ db, args, reply }) {
      const record = db.peek(args.bytes(2));
      reply.value(record ? inspect(record, db.context.access) : null);
    },
  };
}

export const objectCommands = family({ group: 'generic', categories: ['keyspace'] }, [
  {
    name: 'object',
    arity: -2,
    flags: Flag.None,
    categories: [],
    since: '2.2.3',
    syntax: '',
    summary: 'Tells how a key is kept.',
  },
  inspector('encoding', '2.2.3', "Names the encoding of a key's value.", encodingName),
  inspector('freq', '4.0.0', "Gives a key's LFU counter.", (record, access) => {
    if (!access.countsFrequency) throw NO_FREQUENCY;
    return access.frequency(record);
  }),
  inspector('idletime', '2.2.3', 'Gives the seconds since a key was last used.', (record, access) => {
    if (access.countsFrequency) throw NO_IDLE_TIME;
    return access.idleSeconds(record);
  }),
  inspector('refcount', '2.2.3', 'Gives 1 for a key that exists: values are never shared.', () => 1),
  helpFor('object', '6.2.0'),
]);

/** `measure` gives the length of a value in an RDB file. Without it, that field is left out. */
export function debugObject(measure?: (record: KeyRecord) => number): DebugSubcommand {
  return {
    name: 'object',
    arity: -3,
    syntax: 'key',
    summary: 'Describes the record of a key, even one whose time is up.',
    run({ db, args, reply }) {
      const record = db.inspect(args.bytes(2));
      if (!record) throw NO_SUCH_KEY;
      const fields = [
        `Value at:0x${(record.ref >>> 0).toString(16)} refcount:1 encoding:${encodingName(record)}`,
        ...(measure ? [`serializedlength:${measure(record)}`] : []),
        `lru:${record.access} lru_seconds_idle:${db.context.access.idleSeconds(record)}`,
      ];
      reply.status(fields.join(' '));
    },
  };
}
