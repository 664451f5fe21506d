import type { Call } from '../../core/command/call.ts';
import { type Declaration, type Family, Flag, family } from '../../core/command/command.ts';
import { CommandError, invalidExpireTime } from '../../core/command/errors.ts';
import { firstKey } from '../../core/command/key-specs.ts';
import { flag, Options, parsed } from '../../core/command/options.ts';
import type { Expiry } from '../../core/keyspace/key-record.ts';
import { addInt64 } from '../../numbers/int64.ts';
import type { Payloads } from './payloads.ts';

const MAX_FREQUENCY = 255;
const BUSY_KEY = new CommandError('BUSYKEY Target key name already exists.');
const INVALID_TTL = new CommandError('ERR Invalid TTL value, must be >= 0');
const INVALID_IDLE_TIME = new CommandError('ERR Invalid IDLETIME value, must be >= 0');
const INVALID_FREQUENCY = new CommandError('ERR Invalid FREQ value, must be >= 0 and <= 255');

function upTo(max: number, error: CommandError) {
  return parsed(
    (args, at) => {
      const value = args.integer(at);
      if (value < 0 || value > max) throw error;
      return value;
    },
    { groups: ['access'] },
  );
}

const restoreOptions = new Options({
  replace: flag(),
  absttl: flag(),
  idletime: upTo(Number.POSITIVE_INFINITY, INVALID_IDLE_TIME),
  freq: upTo(MAX_FREQUENCY, INVALID_FREQUENCY),
});

function readExpiry({ args, nowMs }: Call, isAbsolute: boolean): Expiry {
  const ttl = args.int64(2);
  if (ttl < 0) throw INVALID_TTL;
  if (ttl === 0) return undefined;
  const expiry = isAbsolute ? ttl : addInt64(ttl, nowMs);
  if (expiry === undefined) throw invalidExpireTime('restore');
  return expiry;
}

function restore(call: Call, payloads: Payloads): void {
  const { db, args } = call;
  const key = args.bytes(1);
  const { replace, absttl = false, idletime, freq } = restoreOptions.read(args, 4);
  if (db.findForWrite(key) && !replace) throw BUSY_KEY;
  const expiry = readExpiry(call, absttl);
  const reader = payloads.open(args.bytes(3));
  const record = payloads.restore(reader, db, key, expiry);
  if (expiry !== undefined && db.hasPassed(expiry)) {
    db.data.destroy(record);
    if (db.delete(key)) call.propagateDeletion(key, 'server-del');
    return;
  }
  db.adopt(key, record, 'restore');
  const { access } = db.context;
  if (idletime !== undefined) access.setIdleSeconds(record, idletime);
  if (freq !== undefined) access.setFrequency(record, freq);
  if (call.isPropagating) {
    const payload = payloads.forReplicas(args.bytes(3), reader.version, record);
    const absolute = expiry === undefined || absttl ? [] : ['ABSTTL'];
    call.propagate([args.bytes(0), key, expiry ?? 0, payload, ...args.range(4), ...absolute]);
  }
}

export function dumpCommands(payloads: Payloads): Family[] {
  const restoring: Declaration = {
    name: 'restore',
    arity: -4,
    flags: Flag.Write | Flag.DenyOom,
    keys: firstKey('OW', 'update'),
    categories: ['keyspace', 'dangerous'],
    since: '2.6.0',
    syntax: 'key ttl serialized-value [REPLACE] [ABSTTL] [IDLETIME seconds] [FREQ frequency]',
    summary: 'Creates a key from a payload of DUMP.',
    run(call) {
      restore(call, payloads);
      call.reply.ok();
    },
  };
  return [
    family({ group: 'generic', categories: ['keyspace'] }, [
      {
        name: 'dump',
        arity: 2,
        flags: Flag.Readonly,
        keys: firstKey('RO', 'access'),
        tips: ['nondeterministic_output'],
        since: '2.6.0',
        syntax: 'key',
        summary: "Gives a key's value as a payload for RESTORE, here or on Redis.",
        run({ db, args, reply }) {
          const record = db.find(args.bytes(1));
          reply.bulkOrNull(record && payloads.dump(record));
        },
      },
      restoring,
    ]),
    family({ group: 'server', categories: [] }, [
      {
        ...restoring,
        name: 'restore-asking',
        flags: restoring.flags | Flag.Asking,
        since: '3.0.0',
        summary: 'Is RESTORE for a slot that a cluster node is importing.',
      },
    ]),
  ];
}
