import type { Call } from '../../core/command/call.ts';
import { CommandError } from '../../core/command/errors.ts';
import type { Reply } from '../../core/command/reply.ts';
import { formatDoubleInFull } from '../../numbers/double.ts';
import { Arguments } from '../arguments.ts';
import type { Loaded } from '../documents/source.ts';
import { formatNumber } from '../expressions/values.ts';
import type { SearchIndex } from '../indexing/search-index.ts';
import type { Search } from '../module.ts';
import type { Deadline } from '../query/deadline.ts';
import { Query } from '../query/query.ts';
import { openIndex } from './access.ts';
import { rank, type SortKey } from './ranking.ts';
import { type Result, ResultLoader } from './results.ts';
import { SearchRequest } from './search-request.ts';

/** A reply that has begun cannot become an error, so results are loaded ahead of it, up to this much. */
const MAX_PREPARED_BYTES = 64 * 1024 ** 2;
const RESULT_BYTES = 512;
const VALUE_BYTES = 128;

/** A search that has run, and has yet to be sent. */
export interface Outcome {
  readonly query: Query;
  readonly total: number;
  send(reply: Reply): void;
}

function sendValue(reply: Reply, value: Loaded, isExpanded: boolean): void {
  if (typeof value === 'string') reply.text(value);
  else if (value === null) reply.null();
  else if (typeof value !== 'number') reply.value(value.expanded);
  else if (!isExpanded) reply.text(formatNumber(value));
  else if (Number.isSafeInteger(value)) reply.integer(value);
  else reply.double(value);
}

function sendContent(reply: Reply, content: ReadonlyMap<string, Loaded>, isExpanded: boolean): void {
  reply.map(content.size);
  for (const [name, value] of content) {
    reply.text(name);
    sendValue(reply, value, isExpanded);
  }
}

function sendSortKey(reply: Reply, key: SortKey): void {
  if (key === undefined) reply.null();
  else reply.text(typeof key === 'number' ? `#${formatDoubleInFull(key)}` : `$${key}`);
}

function sendScore(reply: Reply, score: number, explanation: readonly string[] | undefined, scorer: string): void {
  if (explanation) reply.array(2);
  reply.double(score);
  if (explanation) reply.value([`Final ${scorer} : ${formatNumber(score)}`, explanation]);
}

function countPartsOf({ flags }: SearchRequest): number {
  const extras = (['withscores', 'withpayloads', 'withsortkeys'] as const).filter((flag) => flags.has(flag));
  return 1 + extras.length + Number(!flags.has('nocontent'));
}

/** In RESP3 a result is a map. In RESP2 its parts stand in the reply's one array, without their names. */
function sendResult(reply: Reply, result: Result, request: SearchRequest, partCount: number): void {
  const { flags, options } = request;
  const { score, content } = result;
  const isMap = reply.protocol === 3;
  const part = (name: string): Reply => {
    if (isMap) reply.status(name);
    return reply;
  };
  if (isMap) reply.map(partCount + 1);
  part('id').bulk(result.key);
  if (score !== undefined) sendScore(part('score'), score, result.explanation, options.scorer);
  if (flags.has('withpayloads')) part('payload').bulkOrNull(result.payload);
  if (flags.has('withsortkeys')) sendSortKey(part('sortkey'), result.sortKey);
  if (typeof content === 'function') content(part('extra_attributes'));
  else if (content) sendContent(part('extra_attributes'), content, options.isExpanded);
  if (isMap) part('values').array(0);
}

/** By their places on the page. */
function prepare(loader: ResultLoader, deadline: Deadline): (Result | undefined)[] {
  const results = new Array<Result | undefined>(loader.places.length);
  let sizeBytes = 0;
  for (const place of loader.places) {
    if (sizeBytes >= MAX_PREPARED_BYTES) break;
    const result = loader.load(place);
    let addedBytes = RESULT_BYTES;
    for (const value of result.content instanceof Map ? result.content.values() : []) {
      addedBytes += VALUE_BYTES + (typeof value === 'string' ? value.length : 0);
    }
    deadline.spend(addedBytes >> 3);
    sizeBytes += addedBytes;
    results[place] = result;
  }
  deadline.lift();
  return results;
}

/** Once the reply has begun, a document that cannot be loaded comes without its content. */
function loadLate(place: number, loader: ResultLoader): Result {
  try {
    return loader.load(place);
  } catch (error) {
    if (!(error instanceof CommandError)) throw error;
    return { ...loader.load(place, false), content: new Map() };
  }
}

/** `input` is at the query. */
export function runSearch({ reply }: Call, search: Search, index: SearchIndex, input: Arguments): Outcome {
  const text = input.text('the query');
  const request = new SearchRequest(input, search, index);
  const { options } = request;
  options.check(reply.protocol);
  const query = new Query(index, text, options);
  const { total, hits } = rank(query, index, request);
  const page = hits.slice(request.offset);
  const loader = new ResultLoader(index, query, request, page);
  const prepared = prepare(loader, query.deadline);
  const partCount = countPartsOf(request);

  const sendResults = (reply: Reply): void => {
    for (let at = 0; at < page.length && !reply.isAbandoned; at++) {
      sendResult(reply, prepared[at] ?? loadLate(at, loader), request, partCount);
    }
  };
  const send = (reply: Reply): void => {
    if (reply.protocol === 2) {
      reply.array(1 + page.length * partCount);
      reply.integer(total);
      sendResults(reply);
      return;
    }
    const part = (name: string): Reply => {
      reply.status(name);
      return reply;
    };
    reply.map(5);
    part('attributes').array(0);
    part('format').status(options.isExpanded ? 'EXPAND' : 'STRING');
    part('results').array(page.length);
    sendResults(reply);
    part('total_results').integer(total);
    part('warning').array(query.warnings.length);
    for (const warning of query.warnings) reply.status(warning);
  };
  return { query, total, send };
}

export function searchIndex(call: Call, search: Search): void {
  runSearch(call, search, openIndex(call, search), new Arguments(call.args, 2)).send(call.reply);
}
