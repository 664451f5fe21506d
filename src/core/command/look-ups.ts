/** Reads from a command's declaration what it will look up, so that a pipeline can load that ahead of it. */
import { ArgumentRun, type LookUps } from '../keyspace/prefetcher.ts';
import type { KeySpec } from './key-specs.ts';

export const PLAIN_LOOK_UPS: LookUps = { needsValue: true, furtherKeys: undefined, members: undefined };

/** By the syntax of the commands that name fields, members or elements. The first that matches counts. */
const MEMBER_FORMS: readonly [RegExp, ArgumentRun][] = [
  [/^key field value/, new ArgumentRun(2, -1, 2)],
  [/^key member1 member2/, new ArgumentRun(2, 3)],
  [/^key \[?(field|member) \[\1 /, new ArgumentRun(2, -1)],
  [/^key (field|member|element)\b/, new ArgumentRun(2, 2)],
  [/^key .*field value \.\.\.\]$/, new ArgumentRun(-2, -2)],
  [/^key .*(field|member)( \.\.\.\])?$/, new ArgumentRun(-1, -1)],
];

/** Those of the first spec that lists more, as far as they are found without reading the arguments. */
function furtherKeysOf(specs: readonly KeySpec[]): ArgumentRun | undefined {
  for (const spec of specs) {
    const { search, extent } = spec;
    if (search.type !== 'index' || extent.type !== 'range' || extent.limit !== 0) return undefined;
    const { lastKey, step } = extent;
    const last = lastKey < 0 ? lastKey : search.index + lastKey;
    if (spec !== specs[0]) return new ArgumentRun(search.index, last, step);
    if (lastKey !== 0) return new ArgumentRun(search.index + step, last, step);
  }
  return undefined;
}

export function lookUpsOf(syntax: string, keySpecs: readonly KeySpec[], needsValue: boolean): LookUps {
  const furtherKeys = furtherKeysOf(keySpecs);
  const members = furtherKeys !== undefined ? undefined : MEMBER_FORMS.find(([form]) => form.test(syntax))?.[1];
  return { needsValue, furtherKeys, members };
}
