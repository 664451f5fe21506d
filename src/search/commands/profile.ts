/** FT.PROFILE, in Redis's layout. It has only what is measured here: a clock read for each row would distort the rest. */
import { performance } from 'node:perf_hooks';
import type { Call } from '../../core/command/call.ts';
import { CommandError } from '../../core/command/errors.ts';
import type { Reply, ReplyValue } from '../../core/command/reply.ts';
import { replyWithPage } from '../aggregation/replies.ts';
import { Arguments } from '../arguments.ts';
import type { SearchIndex } from '../indexing/search-index.ts';
import type { Search } from '../module.ts';
import type { Profile, Query } from '../query/query.ts';
import { openIndex } from './access.ts';
import { prepareAggregation } from './aggregate.ts';
import { runSearch } from './search.ts';

interface Run {
  readonly query: Query;
  /** How many rows each step was given. */
  readonly steps: readonly { readonly name: string; readonly rowCount: number }[];
  send(reply: Reply): void;
}

function searching(call: Call, search: Search, index: SearchIndex, input: Arguments): Run {
  const { query, total, send } = runSearch(call, search, index, input);
  return { query, steps: [{ name: 'Index', rowCount: total }], send };
}

function aggregating(call: Call, search: Search, index: SearchIndex, input: Arguments): Run {
  const { plan, aggregation } = prepareAggregation(call, search, index, input);
  if (plan.cursor) throw new CommandError('FT.PROFILE does not support cursor');
  const page = aggregation.read();
  const { query, stages } = aggregation;
  const steps = [{ name: 'Index', rowCount: stages[0].rowCount }, ...stages];
  return { query, steps, send: (reply) => replyWithPage(reply, page) };
}

/** With `isLimited`, the terms of a union are counted and not listed. */
function describe({ type, term, estimate, children }: Profile, isLimited: boolean): ReplyValue {
  const facts: Record<string, ReplyValue> = { Type: type };
  if (term !== undefined) facts.Term = term;
  facts['Estimated number of matches'] = Math.round(estimate);
  if (children.length === 0) return facts;
  const isFolded = isLimited && type === 'UNION' && children.every((child) => child.term !== undefined);
  facts['Child iterators'] = isFolded
    ? `The number of iterators in the union is ${children.length}`
    : children.map((child) => describe(child, isLimited));
  return facts;
}

export function profileQuery(call: Call, search: Search): void {
  const { reply } = call;
  const index = openIndex(call, search);
  const input = new Arguments(call.args, 2);
  const kind = input.choice(new CommandError('No `SEARCH` or `AGGREGATE` provided'), ['SEARCH', 'AGGREGATE']);
  const isLimited = input.accept('limited');
  if (!input.accept('query')) throw new CommandError('The QUERY keyword is expected');
  const startMs = performance.now();
  const { query, steps, send } = (kind === 'SEARCH' ? searching : aggregating)(call, search, index, input);
  const totalMs = performance.now() - startMs;
  const shard = {
    'Total profile time': () => reply.double(Number(totalMs.toFixed(3))),
    Warning: query.warnings[0] ?? 'None',
    'Iterators profile': describe(query.profile(), isLimited),
    'Result processors profile': steps.map(({ name, rowCount }) => ({ Type: name, Counter: rowCount })),
  };
  const profile = { Shards: [shard], Coordinator: {} };
  reply.value(reply.protocol === 2 ? [send, profile] : { Results: send, Profile: profile });
}
