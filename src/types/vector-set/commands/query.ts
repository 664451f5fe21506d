/** One VSIM, from its arguments to its reply. It may be spread over several turns. */
import { Slice } from '../../../bytes/slice.ts';
import type { Args } from '../../../core/command/args.ts';
import { CommandError } from '../../../core/command/errors.ts';
import { type Found, flag, Options, parsed } from '../../../core/command/options.ts';
import type { Reply } from '../../../core/command/reply.ts';
import type { Database } from '../../../core/keyspace/database.ts';
import { Storage } from '../../../core/keyspace/key-record.ts';
import { distanceOf } from '../../../core/structures/hnsw/distances.ts';
import { NO_NODE, type NodeId } from '../../../core/structures/hnsw/nodes.ts';
import type { NodeFilter, Search } from '../../../core/structures/hnsw/search.ts';
import { INT64_MAX } from '../../../numbers/int64.ts';
import { Filter } from '../filter/filter.ts';
import type { VectorSet } from '../vector-set.ts';
import { VectorSetValue } from '../vector-set-value.ts';
import { dimensionMismatch, readVector, reduce, WIDTH_OPTION } from './arguments.ts';

const DEFAULT_COUNT = 10;
const DEFAULT_WIDTH = 100;
/** With FILTER, a walk gives up after so many nodes for each result that is wanted. */
const VISITS_PER_RESULT = 100;
/** A byte of JSON costs about as much as this many bytes of a vector. */
const FILTER_WORK_PER_BYTE = 16;

const NO_SUCH_ELEMENT = new CommandError('ERR element not found in set');
const BAD_OPTION = new CommandError('ERR syntax error in VSIM command');
const BAD_COUNT = new CommandError('ERR invalid COUNT');
const BAD_EPSILON = new CommandError('ERR invalid EPSILON');
const BAD_VISITS = new CommandError('ERR invalid FILTER-EF');

const TABLE = {
  withscores: flag(),
  withattribs: flag(),
  count: parsed((args, at) => args.integerBetween(at, 1, INT64_MAX, BAD_COUNT)),
  epsilon: parsed((args, at) => {
    const epsilon = args.double(at, BAD_EPSILON);
    if (epsilon <= 0) throw BAD_EPSILON;
    return Math.fround(epsilon);
  }),
  ef: WIDTH_OPTION,
  filter: parsed((args, at) => new Filter(args.bytes(at))),
  'filter-ef': parsed((args, at) => args.integerBetween(at, 1, INT64_MAX, BAD_VISITS)),
  truth: flag(),
  nothread: flag(),
};
const OPTIONS = new Options(TABLE, { unknown: () => BAD_OPTION });

/** An element stands for its vector as VEMB gives it, which is then quantised again. */
function readTarget(args: Args, set: VectorSet): { values: Float32Array; end: number } {
  if (args.is(2, 'ele')) {
    const id = set.find(args.bytes(3));
    if (id === NO_NODE) throw NO_SUCH_ELEMENT;
    return { values: set.format.decode(set.vectorOf(id)), end: 4 };
  }
  const { values, end } = readVector(args, 2);
  if (values.length === set.settings.dimensions) return { values, end };
  if (set.settings.inputDimensions === 0) throw dimensionMismatch(values, set);
  return { values: reduce(values, set), end };
}

class AttributeFilter implements NodeFilter {
  private readonly text = new Slice();

  constructor(
    private readonly set: VectorSet,
    private readonly filter: Filter,
    readonly maxVisits: number,
  ) {}

  get work(): number {
    return this.filter.readBytes * FILTER_WORK_PER_BYTE;
  }

  accepts(id: NodeId): boolean {
    const attributes = this.set.attributesOf(id, this.text);
    return attributes !== undefined && this.filter.matches(attributes);
  }
}

export class Query {
  private readonly options: Found<typeof TABLE>;
  private readonly filter: AttributeFilter | undefined;
  private readonly search: Search;
  private hasPaused = false;

  /** A parked set has no lasting object by which to pin it, but is too small to need a pause. */
  private constructor(
    private readonly set: VectorSet,
    private readonly isParked: boolean,
    args: Args,
  ) {
    const { values, end } = readTarget(args, set);
    this.options = { ...OPTIONS.read(args, end) };
    const { count = DEFAULT_COUNT, ef = DEFAULT_WIDTH, filter, truth = false } = this.options;
    this.filter = filter && new AttributeFilter(set, filter, this.options['filter-ef'] ?? count * VISITS_PER_RESULT);
    const width = Math.min(Math.max(count, ef), set.size);
    this.search = set.graph.search(set.format.encode(values), width, truth, this.filter);
  }

  /** Undefined if the key is missing. Throws a CommandError. */
  static begin(db: Database, args: Args): Query | undefined {
    const value = db.read(args.bytes(1), VectorSetValue);
    return value && new Query(value.set, value.record.storage !== Storage.Handle, args);
  }

  /** Whether its set is still the value of a key. If not, it can only be ended. */
  isOn(db: Database, key: Slice): boolean {
    const record = db.inspect(key);
    return record?.storage === Storage.Handle && record.handle === this.set;
  }

  /** Does about so much work, or all if it may not pause, and returns whether it is ready to reply. */
  advance(maxWork: number): boolean {
    if (this.search.advance(this.isParked || this.options.nothread ? Number.POSITIVE_INFINITY : maxWork)) return true;
    if (!this.hasPaused) this.set.graph.pin();
    this.hasPaused = true;
    return false;
  }

  reply(reply: Reply): void {
    const { set } = this;
    const { withscores, withattribs } = this.options;
    const results = this.chooseResults();
    const detailCount = Number(withscores === true) + Number(withattribs === true);
    const isMap = reply.protocol === 3 && detailCount > 0;
    if (isMap) reply.map(results.length);
    else reply.array(results.length * (1 + detailCount));
    for (const { id, distance } of results) {
      reply.bulk(set.nameOf(id));
      if (isMap && detailCount > 1) reply.array(detailCount);
      if (withscores) reply.double(1 - distance / 2);
      if (withattribs) reply.bulkOrNull(set.attributesOf(id));
    }
  }

  end(): void {
    if (this.hasPaused) this.set.graph.unpin();
    this.search.end();
  }

  private chooseResults(): { id: NodeId; distance: number }[] {
    const { count = DEFAULT_COUNT, epsilon = Number.POSITIVE_INFINITY } = this.options;
    const found = this.search.finish();
    const results = [];
    for (let index = 0; index < found.count && results.length < count; index++) {
      const id = found.ids[index];
      const distance = distanceOf(found.keys[index]);
      if (distance / 2 > epsilon) break;
      if (!this.hasPaused || this.isStillMatch(id)) results.push({ id, distance });
    }
    return results;
  }

  private isStillMatch(id: NodeId): boolean {
    return this.set.graph.nodes.has(id) && (this.filter?.accepts(id) ?? true);
  }
}
