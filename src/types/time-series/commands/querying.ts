/** The commands that find series by their labels. */

import { Slice } from '../../../bytes/slice.ts';
import type { Aggregator } from '../../../config/directives/time-series.ts';
import { AGGREGATORS } from '../../../config/directives/time-series.ts';
import type { Call } from '../../../core/command/call.ts';
import { wrongArgumentCount } from '../../../core/command/errors.ts';
import type { Reply } from '../../../core/command/reply.ts';
import type { RangeQuery, Rows } from '../ranges.ts';
import { MAX_ROWS, readRange, reduceRows, TOO_MANY_ROWS } from '../ranges.ts';
import type { Label } from '../series.ts';
import type { SeriesParts } from './access.ts';
import { Keywords, replyWithLabels, replyWithRows, required, seriesError } from './access.ts';
import type { Match } from './label-filters.ts';
import { checkReadable, findSeries } from './label-filters.ts';
import { readRangeQuery } from './range-options.ts';
import { replyWithLast, sourceFor } from './reading.ts';

const ENDS_SELECTION = [
  'filter',
  'aggregation',
  'count',
  'align',
  'latest',
  'withlabels',
  'filter_by_ts',
  'filter_by_value',
  'groupby',
  'reduce',
];
const NOT_REDUCERS = ['twa', 'first', 'last'];

type ShowLabels = (reply: Reply, labels: readonly Label[]) => void;

interface Grouping {
  readonly label: Slice;
  readonly reducer: Aggregator;
}

function labelValue(labels: readonly Label[], name: Slice): Slice | undefined {
  return labels.find(([label]) => label.equals(name))?.[1];
}

function readShownLabels(words: Keywords): ShowLabels {
  const first = words.after('selected_labels');
  const showsAll = words.after('withlabels') !== undefined;
  if (first === undefined) return (reply, labels) => replyWithLabels(reply, showsAll ? labels : []);
  if (showsAll) throw seriesError('cannot accept WITHLABELS and SELECT_LABELS together');
  let end = first;
  while (end < words.to && !ENDS_SELECTION.includes(words.args.word(end))) end++;
  if (end === first) throw seriesError('SELECT_LABELS should have at least 1 parameter');
  const names = words.args.range(first, end);
  return (reply, labels) =>
    replyWithLabels(
      reply,
      names.map((name) => [name, labelValue(labels, name)]),
    );
}

/** RESP3 has a map from each name to the rest of its entry. */
function replyWithEntries<T extends { key: Slice }>(
  reply: Reply,
  entries: readonly T[],
  partCount: number,
  write: (entry: T) => void,
): void {
  reply[reply.protocol === 3 ? 'map' : 'array'](entries.length);
  for (const entry of entries) {
    if (reply.protocol === 2) reply.array(3);
    reply.bulk(entry.key);
    if (reply.protocol === 3) reply.array(partCount);
    write(entry);
  }
}

export function seriesQueryIndex(call: Call, parts: SeriesParts): void {
  const matches = findSeries(call, parts, call.args.range(1));
  call.reply.set(matches.length);
  for (const { key } of matches) call.reply.bulk(key);
}

export function seriesGetMany(call: Call, parts: SeriesParts): void {
  const { db, args, reply } = call;
  const firstFilter = new Keywords(args, 1).after('filter');
  if (firstFilter === undefined) throw wrongArgumentCount('ts.mget');
  const words = new Keywords(args, 1, firstFilter - 1);
  const showLabels = readShownLabels(words);
  const matches = findSeries(call, parts, args.range(firstFilter));
  checkReadable(call, parts, matches);
  replyWithEntries(reply, matches, 2, ({ key, series }) => {
    showLabels(reply, series.labels);
    replyWithLast(reply, sourceFor(db, key, series, words.after('latest') !== undefined));
  });
}

function readGrouping({ args, command }: Call, at: number, query: RangeQuery): Grouping {
  if (!args.is(at + 1, 'reduce') || args.count !== at + 3) throw wrongArgumentCount(command.name);
  const reducer = AGGREGATORS.find((name) => args.is(at + 2, name) && !NOT_REDUCERS.includes(name));
  if ((query.aggregation?.aggregators.length ?? 1) > 1)
    throw seriesError('GROUPBY is not allowed when multiple aggregators are specified');
  return { label: args.bytes(at), reducer: required(reducer, 'Invalid reducer type') };
}

function replyWithGroups(
  reply: Reply,
  results: readonly (Match & { rows: Rows })[],
  { label, reducer }: Grouping,
  query: RangeQuery,
  showLabels: ShowLabels,
): void {
  const byValue = new Map<string, (typeof results)[number][]>();
  for (const result of results) {
    const value = labelValue(result.series.labels, label)?.toString();
    if (value !== undefined && !byValue.get(value)?.push(result)) byValue.set(value, [result]);
  }
  const groups = [...byValue]
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([value, members]) => ({
      key: Slice.of(`${label}=${value}`),
      value,
      sources: members.map(({ key }) => key.toString()),
      rows: reduceRows(
        members.map(({ rows }) => rows),
        reducer,
        query,
      ),
    }));
  replyWithEntries(reply, groups, 4, ({ value, sources, rows }) => {
    const more =
      reply.protocol === 2
        ? [
            ['__reducer__', reducer],
            ['__source__', sources.join()],
          ]
        : [];
    showLabels(reply, [
      [label, Slice.of(value)],
      ...more.map(([name, text]): Label => [Slice.of(name), Slice.of(text)]),
    ]);
    if (reply.protocol === 3) {
      reply.value({ reducers: [reducer] });
      reply.value({ sources });
    }
    replyWithRows(reply, rows);
  });
}

export function seriesRangeMany(call: Call, parts: SeriesParts, isReverse: boolean): void {
  const { db, args, reply } = call;
  const all = new Keywords(args, 3);
  const firstFilter = all.after('filter');
  const words = new Keywords(args, 3, (firstFilter ?? args.count + 1) - 1);
  const query = readRangeQuery(words, isReverse);
  const filterAt = required(firstFilter, 'missing FILTER argument');
  const showLabels = readShownLabels(words);
  const groupAt = all.after('groupby');
  if (groupAt !== undefined && groupAt < filterAt) throw seriesError('GROUPBY should always come after filter');
  const filters = args.range(filterAt, groupAt ? groupAt - 1 : args.count);
  if (filters.length === 0) throw seriesError('missing labels for filter argument');
  const grouping = groupAt === undefined ? undefined : readGrouping(call, groupAt, query);
  const matches = findSeries(call, parts, filters);
  checkReadable(call, parts, matches);
  let valueCount = 0;
  const results = matches.map((match) => {
    const rows = readRange(sourceFor(db, match.key, match.series, query.isLatest), query);
    valueCount += rows.values.length;
    if (valueCount > MAX_ROWS) throw TOO_MANY_ROWS;
    return { ...match, rows };
  });
  if (grouping) return void replyWithGroups(reply, results, grouping, query, showLabels);
  replyWithEntries(reply, results, 3, ({ series, rows }) => {
    showLabels(reply, series.labels);
    if (reply.protocol === 3) reply.value({ aggregators: query.aggregation?.aggregators ?? [] });
    replyWithRows(reply, rows);
  });
}
