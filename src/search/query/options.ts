/** The arguments that bear on which documents match and how they score. FT.SEARCH and FT.AGGREGATE share them. */
import type { Slice } from '../../bytes/slice.ts';
import type { Config } from '../../config/config.ts';
import { toText } from '../../core/command/args.ts';
import { CommandError } from '../../core/command/errors.ts';
import type { Arguments } from '../arguments.ts';
import type { Format } from '../documents/source.ts';
import { DEFAULT_SCORER, SCORERS } from '../matching/scorers.ts';
import type { Search } from '../module.ts';
import { type Language, languageNamed } from '../text/languages.ts';
import type { QueryNode } from './syntax.ts';

const MAX_DIALECT = 4;
const FIRST_DIALECT_WITH_ARRAYS = 3;
const BAD_DIALECT = new CommandError(`DIALECT requires a non negative integer >=1 and <= ${MAX_DIALECT}`);
const BAD_TIMEOUT = new CommandError('TIMEOUT requires a non negative integer');

/** They borrow nothing from the command, so a cursor can keep them. */
export class QueryOptions {
  readonly config: Config;
  dialect: number;
  timeoutMs: number;
  readonly parameters = new Map<string, Slice>();
  language: Language | undefined = undefined;
  isVerbatim = false;
  dropsStopWords = true;
  /** How many other words may lie among those of an intersection, or -1 for any. */
  slop = -1;
  isInOrder = false;
  scorer = DEFAULT_SCORER;
  /** What HAMMING compares the documents' payloads with. */
  payload: Slice | undefined = undefined;
  tanhFactor = 4;
  /** INFIELDS. */
  fieldNames: readonly string[] | undefined = undefined;
  /** What a document must match beside the query. */
  readonly filters: QueryNode[] = [];
  isExpanded = false;

  constructor({ core }: Search) {
    this.config = core.config;
    this.dialect = core.config.get('search-default-dialect');
    this.timeoutMs = core.config.get('search-timeout');
  }

  /** Takes the next option if it is one of these, and returns whether it was. */
  read(input: Arguments): boolean {
    const read = READERS.get(input.peekWord());
    if (read === undefined) return false;
    input.at++;
    read(input, this);
    return true;
  }

  /** Throws if they ask for what this protocol cannot carry. */
  check(protocol: number): void {
    if (!this.isExpanded) return;
    if (protocol === 2) throw new CommandError('EXPAND format is only supported with RESP3');
    if (this.dialect < FIRST_DIALECT_WITH_ARRAYS) {
      throw new CommandError(`EXPAND format requires dialect ${FIRST_DIALECT_WITH_ARRAYS} or greater`);
    }
  }
}

export function formatOf({ dialect, isExpanded }: QueryOptions): Format {
  return isExpanded ? 'expanded' : dialect < FIRST_DIALECT_WITH_ARRAYS ? 'first' : 'text';
}

function readParameters(input: Arguments, { parameters }: QueryOptions): void {
  const pairs = input.slices('PARAMS');
  if (parameters.size > 0) {
    throw new CommandError('Multiple PARAMS are not allowed. Parameters can be defined only once');
  }
  if (pairs.length === 0 || pairs.length % 2 !== 0) {
    throw new CommandError('Parameters must be specified in PARAM VALUE pairs');
  }
  for (let at = 0; at < pairs.length; at += 2) {
    const name = toText(pairs[at]);
    if (parameters.has(name)) throw new CommandError(`Duplicate parameter \`${name}\``);
    parameters.set(name, pairs[at + 1].copy());
  }
}

type Reader = (input: Arguments, options: QueryOptions) => void;

const READERS = new Map<string, Reader>(
  Object.entries({
    params: readParameters,
    dialect(input, options) {
      options.dialect = input.integer(BAD_DIALECT, 1, MAX_DIALECT);
    },
    timeout(input, options) {
      options.timeoutMs = input.count(BAD_TIMEOUT);
    },
    language(input, options) {
      options.language = languageNamed(input.text('LANGUAGE'));
      if (options.language === undefined) throw new CommandError('No such language');
    },
    verbatim(_, options) {
      options.isVerbatim = true;
    },
    nostopwords(_, options) {
      options.dropsStopWords = false;
    },
    slop(input, options) {
      options.slop = input.integer('SLOP', -1);
    },
    inorder(_, options) {
      options.isInOrder = true;
    },
    scorer(input, options) {
      options.scorer = input.text('SCORER');
      if (!SCORERS.has(options.scorer)) throw new CommandError(`No such scorer ${options.scorer}`);
    },
    payload(input, options) {
      options.payload = input.bytes('PAYLOAD').copy();
    },
    bm25std_tanh_factor(input, options) {
      options.tanhFactor = input.integer('BM25STD_TANH_FACTOR', 1, 10_000);
    },
    infields(input, options) {
      const names = input.list('INFIELDS');
      options.fieldNames = names.length > 0 ? names : undefined;
    },
    inkeys(input, options) {
      options.filters.push({ kind: 'keys', keys: input.slices('INKEYS').map((key) => key.copy()) });
    },
    format(input, options) {
      options.isExpanded = input.choice('FORMAT', ['STRING', 'EXPAND']) === 'EXPAND';
    },
    // The one expander there is does the work of all that Redis has, and every result is counted.
    expander: (input) => void input.bytes('EXPANDER'),
    withcount() {},
    withoutcount() {},
  } satisfies Record<string, Reader>),
);
