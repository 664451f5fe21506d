import type { Call } from '../../../core/command/call.ts';
import { type Declaration, type Family, Flag, family } from '../../../core/command/command.ts';
import { firstKey } from '../../../core/command/key-specs.ts';
import {
  add,
  createSimilarityHandler,
  remove,
  replyWithAttributes,
  replyWithDimensions,
  replyWithInfo,
  replyWithLinks,
  replyWithMembership,
  replyWithRandom,
  replyWithRange,
  replyWithSize,
  replyWithVector,
  setAttributes,
} from '../vector-set.lazy.ts';
import type { SimilarityParts } from './similarity.ts';

const changeCommands: readonly Declaration[] = [
  {
    name: 'vadd',
    arity: -5,
    flags: Flag.Write | Flag.DenyOom,
    keys: firstKey('RW', 'access', 'update'),
    since: '8.0.0',
    syntax:
      'key [REDUCE dimensions] <FP32 blob | VALUES count value [value ...]> element [CAS] [NOQUANT | Q8 | BIN] [EF effort] [SETATTR attributes] [M links]',
    summary: 'Adds an element with its vector, or replaces its vector, and tells whether it is new.',
    run: add,
  },
  {
    name: 'vrem',
    arity: 3,
    flags: Flag.Write,
    keys: firstKey('RW', 'access', 'update'),
    since: '8.0.0',
    syntax: 'key element',
    summary: 'Removes an element from a vector set.',
    run: remove,
  },
  {
    name: 'vsetattr',
    arity: 4,
    flags: Flag.Write | Flag.Fast,
    keys: firstKey('RW', 'access', 'update'),
    since: '8.0.0',
    syntax: 'key element attributes',
    summary: "Sets an element's JSON attributes. An empty string removes them.",
    run: setAttributes,
  },
];

const READING = { flags: Flag.Readonly, keys: firstKey('RO', 'access'), since: '8.0.0' };
const FAST = { ...READING, flags: Flag.Readonly | Flag.Fast };

const readingCommands: readonly Declaration[] = [
  {
    name: 'vcard',
    arity: 2,
    ...FAST,
    syntax: 'key',
    summary: 'Counts the elements of a vector set.',
    run: replyWithSize,
  },
  {
    name: 'vdim',
    arity: 2,
    ...FAST,
    syntax: 'key',
    summary: 'Gives how many dimensions the vectors of a set have, after any REDUCE.',
    run: replyWithDimensions,
  },
  {
    name: 'vemb',
    arity: -3,
    ...FAST,
    syntax: 'key element [RAW]',
    summary: "Gives an element's vector, as nearly as it was kept.",
    run: replyWithVector,
  },
  {
    name: 'vgetattr',
    arity: 3,
    ...FAST,
    syntax: 'key element',
    summary: "Gives an element's JSON attributes.",
    run: replyWithAttributes,
  },
  {
    name: 'vinfo',
    arity: 2,
    ...FAST,
    syntax: 'key',
    summary: 'Gives the settings and the size of a vector set.',
    run: replyWithInfo,
  },
  {
    name: 'vismember',
    arity: 3,
    ...READING,
    since: '8.2.0',
    syntax: 'key element',
    summary: 'Tells whether a vector set has an element.',
    run: replyWithMembership,
  },
  {
    name: 'vlinks',
    arity: -3,
    ...FAST,
    syntax: 'key element [WITHSCORES]',
    summary: "Gives an element's neighbours in each layer of the graph, from the top down.",
    run: replyWithLinks,
  },
  {
    name: 'vrandmember',
    arity: -2,
    ...READING,
    syntax: 'key [count]',
    summary: 'Gives random elements of a vector set. With a negative count they may repeat.',
    run: replyWithRandom,
  },
  {
    name: 'vrange',
    arity: -4,
    ...READING,
    since: '8.4.0',
    syntax: 'key start end [count]',
    summary: 'Gives the elements of a vector set whose names lie in a range, in order.',
    run: replyWithRange,
  },
];

function similarityCommand(parts: SimilarityParts): Declaration {
  let handler: ((call: Call) => void) | undefined;
  return {
    name: 'vsim',
    arity: -4,
    flags: Flag.Readonly,
    keys: firstKey('RO', 'access'),
    since: '8.0.0',
    syntax:
      'key <ELE element | FP32 blob | VALUES count value [value ...]> [WITHSCORES] [WITHATTRIBS] [COUNT count] [EPSILON distance] [EF effort] [FILTER expression] [FILTER-EF effort] [TRUTH] [NOTHREAD]',
    summary: 'Gives the elements whose vectors are most like a given one.',
    run(call) {
      handler ??= createSimilarityHandler(parts);
      handler(call);
    },
  };
}

export function vectorSetCommands(parts: SimilarityParts): Family {
  const declarations = [...changeCommands, ...readingCommands, similarityCommand(parts)];
  return family(
    { group: 'vector_set', title: 'Vector sets', module: 'vectorset', categories: [] },
    declarations.map((declaration) => ({ ...declaration, nameInErrors: declaration.name.toUpperCase() })),
  );
}
