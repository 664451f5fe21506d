/** SPOP. It is propagated as the removal of the members that it drew, since another server would draw others. */
import type { Slice } from '../../../bytes/slice.ts';
import type { Call } from '../../../core/command/call.ts';
import { Flag, family } from '../../../core/command/command.ts';
import { SYNTAX_ERROR } from '../../../core/command/errors.ts';
import { firstKey } from '../../../core/command/key-specs.ts';
import { SetValue } from '../set-value.ts';
import { replyWithMembers } from './members.ts';

const MEMBERS_PER_SREM = 1024;

/** Replies with members as it removes them. */
function popMembers(call: Call, key: Slice, set: SetValue, count: number): void {
  const { reply, isPropagating } = call;
  const popped: Slice[] = [];
  const take = (member: Slice): void => {
    reply.bulk(member);
    if (isPropagating) popped.push(member.copy());
  };
  for (let left = count; left > 0; left--) {
    set.pop(take);
    if (isPropagating && (left === 1 || popped.length === MEMBERS_PER_SREM)) {
      call.propagate(['SREM', key, ...popped.splice(0)]);
    }
  }
  set.edit.changed('spop', count);
}

function popOne(call: Call, key: Slice): void {
  const { db, reply } = call;
  const set = db.edit(key, SetValue);
  if (set === undefined) {
    reply.null();
    return;
  }
  set.pop((member) => {
    reply.bulk(member);
    if (call.isPropagating) call.propagate(['SREM', key, member]);
  });
  set.edit.changed('spop');
}

function popMany(call: Call, key: Slice, count: number): void {
  const { db, reply } = call;
  const set = db.edit(key, SetValue);
  if (set === undefined) {
    reply.set(0);
  } else if (count < set.size) {
    reply.set(count);
    popMembers(call, key, set, count);
  } else {
    replyWithMembers(reply, set);
    // The deletion counts as the last of the changes.
    set.edit.touched('spop', set.size - 1);
    db.delete(key);
    call.propagateDeletion(key, 'server-del');
  }
}

export const setPopCommands = family({ group: 'set', categories: ['set'] }, [
  {
    name: 'spop',
    arity: -2,
    flags: Flag.Write | Flag.Fast,
    keys: firstKey('RW', 'access', 'delete'),
    since: '1.0.0',
    tips: ['nondeterministic_output'],
    syntax: 'key [count]',
    summary: 'Removes random members from a set, and gives them.',
    run(call) {
      const { args } = call;
      if (args.count > 3) throw SYNTAX_ERROR;
      if (args.count === 2) popOne(call, args.bytes(1));
      else popMany(call, args.bytes(1), args.natural(2));
    },
  },
]);
