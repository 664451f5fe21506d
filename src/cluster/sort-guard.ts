import { slotOf } from '../bytes/hash-slot.ts';
import type { Slice } from '../bytes/slice.ts';
import { ClientFlag } from '../core/clients/client.ts';
import type { Call } from '../core/command/call.ts';
import { CommandError } from '../core/command/errors.ts';

/** A tag that comes before any wildcard is in every key that the pattern can form. */
const FIXED_TAG = /^[^{*?[\\]*\{[^}*?[\\]+\}/;

/** SORT's patterns may only lead to keys in the slot of the key that it sorts. */
export function guardSortPattern({ client, args }: Call, option: 'BY' | 'GET', pattern: Slice): void {
  if (client.flags & (ClientFlag.Master | ClientFlag.Loader)) return;
  const text = pattern.toString();
  if (text === '#' || (FIXED_TAG.test(text) && slotOf(pattern) === slotOf(args.bytes(1)))) return;
  throw new CommandError(
    `ERR ${option} option of SORT denied in Cluster mode when keys formed by the pattern may be in different slots.`,
  );
}
