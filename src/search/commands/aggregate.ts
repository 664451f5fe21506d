/** FT.AGGREGATE and FT.CURSOR. */
import type { Call } from '../../core/command/call.ts';
import { CommandError, echoed } from '../../core/command/errors.ts';
import { Aggregation } from '../aggregation/aggregation.ts';
import { type Cursor, cursorsOf } from '../aggregation/cursors.ts';
import { Plan } from '../aggregation/plan.ts';
import { replyWithPage } from '../aggregation/replies.ts';
import { Arguments } from '../arguments.ts';
import type { SearchIndex } from '../indexing/search-index.ts';
import type { Search } from '../module.ts';
import { QueryOptions } from '../query/options.ts';
import { openIndex } from './access.ts';

const BAD_CURSOR_ID = new CommandError('Bad cursor ID');

/** `input` is at the query. */
export function prepareAggregation({ reply }: Call, search: Search, index: SearchIndex, input: Arguments) {
  const { config, store } = search.core;
  const text = input.text('the query');
  const options = new QueryOptions(search);
  const maxResults = config.get('search-max-aggregate-results');
  const plan = new Plan(input, options, maxResults < 0 ? Number.POSITIVE_INFINITY : maxResults);
  options.check(reply.protocol);
  const host = { random: store.random, spareBytes: cursorsOf(search).spareBytes };
  return { plan, aggregation: new Aggregation(index, text, options, plan, host) };
}

export function aggregate(call: Call, search: Search): void {
  const index = openIndex(call, search);
  const { plan, aggregation } = prepareAggregation(call, search, index, new Arguments(call.args, 2));
  if (plan.cursor) readCursor(call, search, cursorsOf(search).open(aggregation, plan.cursor), false);
  else replyWithPage(call.reply, aggregation.read());
}

/** A read that fails closes the cursor, since some of its rows are lost. */
function readCursor({ reply, nowMs }: Call, search: Search, cursor: Cursor, isResumed: boolean): void {
  const { aggregation } = cursor;
  let staysOpen = false;
  try {
    if (isResumed) aggregation.resume();
    const page = aggregation.read(cursor.count);
    staysOpen = aggregation.hasMore;
    cursor.readAtMs = nowMs;
    reply.array(2);
    replyWithPage(reply, page);
    reply.integer(staysOpen ? cursor.id : 0);
  } finally {
    if (!staysOpen) cursorsOf(search).close(cursor);
  }
}

function readOn(call: Call, search: Search, cursor: Cursor): void {
  const input = new Arguments(call.args, 4);
  if (input.accept('count')) cursor.count = input.count('COUNT') || cursor.count;
  if (!input.isDone) throw new CommandError(`Unknown argument \`${echoed(call.args.bytes(input.at))}\``);
  readCursor(call, search, cursor, true);
}

export function useCursor(call: Call, search: Search): void {
  const { args, reply } = call;
  const index = openIndex(call, search, args.text(2));
  const id = args.integer(3, BAD_CURSOR_ID);
  const cursors = cursorsOf(search);
  const cursor = cursors.find(index, id);
  switch (args.word(1)) {
    case 'read':
      if (cursor === undefined) throw new CommandError(`Cursor not found, id: ${id}`);
      readOn(call, search, cursor);
      break;
    case 'del':
      if (cursor === undefined) throw new CommandError('Cursor does not exist');
      cursors.close(cursor);
      reply.ok();
      break;
    case 'gc':
      reply.integer(cursors.sweep());
      break;
    default:
      throw new CommandError('Unknown subcommand');
  }
}
