/** REDUCE COLLECT: the rows of a group themselves, as a list of maps. */
import { CommandError } from '../../core/command/errors.ts';
import { Shortlist } from '../../core/common/shortlist.ts';
import type { Value } from '../expressions/values.ts';
import { OBJECT_BYTES, sizeOfAll } from './allowance.ts';
import { identityOfAll } from './identity.ts';
import { type SortKey, sortKeysOf, withoutSign } from './plan.ts';
import type { Shown } from './properties.ts';
import type { ReducerArguments } from './reducer-arguments.ts';
import type { Reducer } from './reducers.ts';
import { replyWithFields } from './replies.ts';
import { type Ranked, type Row, rankingBy } from './row.ts';

interface Collected extends Ranked {
  readonly shown: Shown;
}

function readFields(input: ReducerArguments): (row: Row) => Shown {
  if (!input.accept('fields')) throw new CommandError('COLLECT needs FIELDS');
  const names = input.accept('*') ? ['*'] : input.list('FIELDS').map(withoutSign);
  if (names.includes('*')) return (row) => input.properties.show(row);
  const reads = names.map((name) => input.propertyNamed(name));
  return (row) =>
    reads.flatMap((read, at) => {
      const value = read(row);
      return value === undefined ? [] : [names[at], value];
    });
}

function firstOfEach(entries: readonly Collected[]): Collected[] {
  const seen = new Set<string>();
  return entries.filter(({ shown }) => seen.size < seen.add(identityOfAll(shown)).size);
}

export function collect(input: ReducerArguments): Reducer {
  const show = readFields(input);
  let isDistinct = false;
  let sortKeys: SortKey[] = [];
  let [offset, count] = [0, Number.POSITIVE_INFINITY];
  for (;;) {
    if (input.accept('distinct')) isDistinct = true;
    else if (input.accept('sortby')) sortKeys = sortKeysOf(input.list('SORTBY'));
    else if (input.accept('limit')) [offset, count] = [input.count('LIMIT'), input.count('LIMIT')];
    else break;
  }
  const reads = sortKeys.map(({ name }) => input.propertyNamed(name));
  const ranking = rankingBy(sortKeys.map(({ isDescending }) => isDescending));
  return () => {
    const best = new Shortlist<Collected>(isDistinct ? Number.POSITIVE_INFINITY : offset + count, ranking);
    let mostHeld = 0;
    return {
      add(row) {
        const shown = show(row);
        best.offer({ row, shown, keys: reads.map((read) => read(row)) });
        if (best.size <= mostHeld) return;
        mostHeld++;
        input.allowance.keep(4 * OBJECT_BYTES + sizeOfAll(shown) + sizeOfAll(row.slots));
      },
      result() {
        const entries = (isDistinct ? firstOfEach(best.sorted()) : best.sorted()).slice(offset, offset + count);
        return entries.map(({ shown }): Value => ({ expanded: (reply) => replyWithFields(reply, shown) }));
      },
    };
  };
}
