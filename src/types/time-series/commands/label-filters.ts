import { Slice } from '../../../bytes/slice.ts';
import { Args, toText } from '../../../core/command/args.ts';
import type { Call } from '../../../core/command/call.ts';
import type { Command } from '../../../core/command/command.ts';
import type { KeyPosition } from '../../../core/command/key-specs.ts';
import { CommandError } from '../../../core/common/command-error.ts';
import { LabelIndex } from '../label-index.ts';
import { peekSeries } from '../links.ts';
import type { Series } from '../series.ts';
import { encodeLabels } from '../series.ts';
import type { SeriesParts } from './access.ts';
import { seriesError } from './access.ts';

const BAD_FILTER = seriesError('failed parsing labels');
const ONE_SHARD = seriesError('a query by labels needs every shard, and is not supported in a cluster');
const UNREADABLE = new CommandError(
  "NOPERM TSDB: current user doesn't have read permission to one or more keys that match the specified filter",
);

interface Condition {
  readonly name: string;
  /** With none, `=` asks that the label be missing. */
  readonly values: ReadonlySet<string>;
  readonly isNegated: boolean;
}

export interface Match {
  readonly key: Slice;
  readonly series: Series;
}

function parseCondition(text: string): Condition {
  const [, name, not, value] = /^([^=]+?)(!?)=(.*)$/s.exec(text) ?? [];
  if (name === undefined || (value.startsWith('(') && !value.endsWith(')'))) throw BAD_FILTER;
  const values = value.startsWith('(') ? value.slice(1, -1).split(',') : [value];
  return { name, values: new Set(values.filter((one) => one !== '')), isNegated: not === '!' };
}

function holds({ name, values, isNegated }: Condition, labels: readonly (readonly string[])[]): boolean {
  const own = labels.filter(([label]) => label === name);
  return (values.size === 0 ? own.length === 0 : own.some(([, value]) => values.has(value))) !== isNegated;
}

/** The series that pass all the filters, in the order of their keys. */
export function findSeries({ db }: Call, { identity }: SeriesParts, filters: readonly Slice[]): Match[] {
  const conditions = filters.map(toText).map(parseCondition);
  const index = db.data.index(LabelIndex);
  const [rarest] = conditions
    .filter(({ values, isNegated }) => values.size > 0 && !isNegated)
    .map(({ name, values }) => [...values].map((value) => encodeLabels([[Slice.of(name), Slice.of(value)]])))
    .map((labels) => ({ labels, count: labels.reduce((total, label) => total + index.countWith(label), 0) }))
    .sort((a, b) => a.count - b.count);
  if (!rarest) throw seriesError('please provide at least one matcher');
  if (identity.mode === 'cluster') throw ONE_SHARD;
  const keys = rarest.labels.flatMap((label) => index.keysWith(label)).sort((a, b) => a.compare(b));
  return keys.flatMap((key, at) => {
    const series = at > 0 && key.equals(keys[at - 1]) ? undefined : peekSeries(db, key);
    const labels = series?.labels.map((label) => label.map(String));
    return series && labels && conditions.every((condition) => holds(condition, labels)) ? [{ key, series }] : [];
  });
}

/** The command names no keys, so its user's rules are asked as if it named those that it has found. */
export function checkReadable(
  { client, command, args }: Call,
  { clients }: SeriesParts,
  matches: readonly Match[],
): void {
  const positions: KeyPosition[] = [{ index: 1, flags: ['RO', 'access'] }];
  const keyed: Command = Object.assign(Object.create(command), { findKeys: () => positions });
  if (!matches.every(({ key }) => clients.authority.permits(client, keyed, Args.of([args.bytes(0), key]))))
    throw UNREADABLE;
}
