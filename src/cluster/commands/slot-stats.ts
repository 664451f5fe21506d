import { SLOT_COUNT } from '../../bytes/hash-slot.ts';
import type { Args } from '../../core/command/args.ts';
import { SYNTAX_ERROR, subcommandSyntaxError } from '../../core/command/errors.ts';
import { CommandError } from '../../core/common/command-error.ts';
import { slotAt } from '../migration/slot-ranges.ts';
import type { ClusterDeclaration } from './subcommand.ts';
import { IN_ANY_STATE, VARYING } from './subcommand.ts';

const DEFAULT_LIMIT = 16;
const UNKNOWN_METRIC = new CommandError('ERR Unrecognized sort metric for ORDERBY.');
const BAD_LIMIT = new CommandError(`ERR Limit has to lie in between 1 and ${SLOT_COUNT} (maximum number of slots).`);
const REPEATED_OPTION = new CommandError('ERR Multiple filters of the same type are disallowed.');

function inRange(args: Args, slots: readonly number[]): number[] {
  const [first, last] = [slotAt(args, 3), slotAt(args, 4)];
  if (first > last) throw new CommandError(`ERR Start slot number ${first} is greater than end slot number ${last}`);
  return slots.filter((slot) => slot >= first && slot <= last);
}

/** Slots with the same figure stay in rising order. */
function ranked(args: Args, slots: readonly number[], figureOf: ((slot: number) => number) | undefined): number[] {
  if (!figureOf) throw UNKNOWN_METRIC;
  let limit: number | undefined;
  let sign: number | undefined;
  for (let at = 4; at < args.count; at++) {
    const isLimit = args.is(at, 'limit') && at + 1 < args.count;
    if (!isLimit && !args.is(at, 'asc') && !args.is(at, 'desc')) throw SYNTAX_ERROR;
    if ((isLimit ? limit : sign) !== undefined) throw REPEATED_OPTION;
    if (isLimit) limit = args.integerBetween(++at, 1, SLOT_COUNT, BAD_LIMIT);
    else sign = args.is(at, 'asc') ? 1 : -1;
  }
  return slots.toSorted((a, b) => (sign ?? -1) * (figureOf(a) - figureOf(b))).slice(0, limit ?? DEFAULT_LIMIT);
}

export const slotStatsCommand: ClusterDeclaration = {
  name: 'cluster|slot-stats',
  arity: -4,
  flags: IN_ANY_STATE,
  tips: [...VARYING, 'request_policy:all_shards'],
  since: '8.2.0',
  syntax: '<SLOTSRANGE start-slot end-slot | ORDERBY metric [LIMIT limit] [ASC | DESC]>',
  summary: "Gives the keys, memory, time and traffic of some of this shard's slots.",
  run({ args, reply }, { member, stats }) {
    const isRange = args.count === 5 && args.is(2, 'slotsrange');
    if (!isRange && !args.is(2, 'orderby')) throw subcommandSyntaxError(args);
    const served = member.view.myself.leader.slots.list();
    const figures = stats.read();
    const slots = isRange ? inRange(args, served) : ranked(args, served, figures.get(args.word(3)));
    reply.array(slots.length);
    for (const slot of slots) {
      reply.array(2);
      reply.integer(slot);
      reply.map(figures.size);
      for (const [name, figureOf] of figures) {
        reply.text(name);
        reply.integer(figureOf(slot));
      }
    }
  },
};
