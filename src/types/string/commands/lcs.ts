import { type CommonRun, longestCommonSubsequence } from '../../../bytes/common-subsequence.ts';
import { Slice } from '../../../bytes/slice.ts';
import type { Call } from '../../../core/command/call.ts';
import { Flag, family } from '../../../core/command/command.ts';
import { CommandError } from '../../../core/command/errors.ts';
import { keysFrom } from '../../../core/command/key-specs.ts';
import { flag, Options, parsed } from '../../../core/command/options.ts';
import type { KeyRecord } from '../../../core/keyspace/key-record.ts';
import { bytesOfString, StringValue } from '../string-value.ts';
import { maxStringBytes } from './editing.ts';

const OPTIONS = new Options({
  len: flag(),
  idx: flag(),
  minmatchlen: parsed((args, at) => args.integer(at)),
  withmatchlen: flag(),
});

/** Redis limits the job by the size of its table. Ours is smaller, but the same limit bounds the time. */
const CELL_BYTES = 4;

/** Empty for a missing key, and undefined for another type. */
function contentOf(record: KeyRecord | undefined): Slice | undefined {
  if (record === undefined) return new Slice();
  return record.type === StringValue.type ? bytesOfString(record, new Slice()) : undefined;
}

function describeRun({ inFirst, inSecond, length }: CommonRun, withLength = false) {
  const ranges = [inFirst, inSecond].map((start) => [start, start + length - 1]);
  return withLength ? [...ranges, length] : ranges;
}

function lcs(call: Call): void {
  const { db, args, reply } = call;
  const [first, second] = args.range(1, 3).map((key) => contentOf(db.find(key)));
  if (first === undefined || second === undefined)
    throw new CommandError('ERR The specified keys must contain string values');
  const { len, idx, minmatchlen = 0, withmatchlen } = OPTIONS.read(args, 3);
  if (len && idx) throw new CommandError('ERR If you want both the length and indexes, please just use IDX.');
  if ((first.length + 1) * (second.length + 1) * CELL_BYTES > maxStringBytes(call)) {
    throw new CommandError('ERR Insufficient memory, transient memory for LCS exceeds proto-max-bulk-len');
  }
  const runs = longestCommonSubsequence(first, second);
  const length = runs.reduce((sum, run) => sum + run.length, 0);
  if (idx) {
    const matches = runs.filter((run) => run.length >= minmatchlen).map((run) => describeRun(run, withmatchlen));
    reply.value({ matches, len: length });
  } else if (len) {
    reply.integer(length);
  } else {
    const pieces = runs.map((run) => first.sub(run.inFirst, run.inFirst + run.length).toString());
    reply.text(pieces.reverse().join(''));
  }
}

export const lcsCommands = family({ group: 'string', categories: ['string'] }, [
  {
    name: 'lcs',
    arity: -3,
    flags: Flag.Readonly,
    keys: [keysFrom(1, { lastKey: 1 }, 'RO', 'access')],
    since: '7.0.0',
    syntax: 'key1 key2 [LEN] [IDX] [MINMATCHLEN min-match-len] [WITHMATCHLEN]',
    summary: 'Gives the longest subsequence that two strings have in common, its length, or where its parts lie.',
    run: lcs,
  },
]);
