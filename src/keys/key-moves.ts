import type { Call } from '../core/command/call.ts';
import { type Family, Flag, family } from '../core/command/command.ts';
import { CommandError, NO_SUCH_KEY } from '../core/command/errors.ts';
import { firstKey, keyAt } from '../core/command/key-specs.ts';
import { flag, Options, parsed } from '../core/command/options.ts';
import type { Core } from '../core/core.ts';
import type { Database } from '../core/keyspace/database.ts';
import { readDatabase } from './databases.ts';

const SAME_OBJECT = new CommandError('ERR source and destination objects are the same');
const MOVE_IN_CLUSTER = new CommandError('ERR MOVE is not allowed in cluster mode');
const COPY_IN_CLUSTER = new CommandError('ERR Copying to another database is not allowed in cluster mode');

/** Returns whether the key was renamed. */
function rename({ db, args }: Call, mayReplace: boolean): boolean {
  const key = args.bytes(1);
  const newKey = args.bytes(2);
  if (!db.findForWrite(key)) throw NO_SUCH_KEY;
  if (key.equals(newKey) || (!mayReplace && db.findForWrite(newKey))) return false;
  db.move(key, db, newKey, 'rename');
  return true;
}

function move({ db, args }: Call, target: Database): boolean {
  const key = args.bytes(1);
  if (target === db) throw SAME_OBJECT;
  if (!db.findForWrite(key) || target.findForWrite(key)) return false;
  db.move(key, target, key, 'move');
  return true;
}

function copy({ db, args }: Call, target: Database, mayReplace: boolean): boolean {
  const key = args.bytes(1);
  const newKey = args.bytes(2);
  if (target === db && key.equals(newKey)) throw SAME_OBJECT;
  const definition = db.find(key)?.definition;
  if (!definition || (!mayReplace && target.findForWrite(newKey))) return false;
  if (definition.refusesCopy) throw new CommandError('ERR not supported for this module key');
  db.copy(key, target, newKey);
  return true;
}

export function keyMoveCommands({ identity, keyspace }: Core): Family {
  const copyOptions = new Options({ db: parsed((args, at) => readDatabase({ args, keyspace }, at)), replace: flag() });
  return family({ group: 'generic', categories: ['keyspace'] }, [
    {
      name: 'rename',
      arity: 3,
      flags: Flag.Write | Flag.Brief,
      keys: [keyAt(1, 'RW', 'access', 'delete'), keyAt(2, 'OW', 'update')],
      since: '1.0.0',
      syntax: 'key newkey',
      summary: 'Renames a key, in place of any that has the new name.',
      run(call) {
        rename(call, true);
        call.reply.ok();
      },
    },
    {
      name: 'renamenx',
      arity: 3,
      flags: Flag.Write | Flag.Fast,
      keys: [keyAt(1, 'RW', 'access', 'delete'), keyAt(2, 'OW', 'insert')],
      since: '1.0.0',
      syntax: 'key newkey',
      summary: 'Renames a key unless the new name is taken.',
      run: (call) => call.reply.integer(Number(rename(call, false))),
    },
    {
      name: 'move',
      arity: 3,
      flags: Flag.Write | Flag.Fast,
      keys: firstKey('RW', 'access', 'update'),
      since: '1.0.0',
      syntax: 'key db',
      summary: 'Moves a key to another database, unless that has one of the same name.',
      run(call) {
        if (identity.mode === 'cluster') throw MOVE_IN_CLUSTER;
        call.reply.integer(Number(move(call, readDatabase(call, 2))));
      },
    },
    {
      name: 'copy',
      arity: -3,
      flags: Flag.Write | Flag.DenyOom,
      keys: [keyAt(1, 'RO', 'access'), keyAt(2, 'OW', 'update')],
      since: '6.2.0',
      syntax: 'source destination [DB destination-db] [REPLACE]',
      summary: "Copies a key's value and expiry to another key.",
      run(call) {
        const { db: target = call.db, replace = false } = copyOptions.read(call.args, 3);
        if (identity.mode === 'cluster' && target.index !== 0) throw COPY_IN_CLUSTER;
        call.reply.integer(Number(copy(call, target, replace)));
      },
    },
  ]);
}
