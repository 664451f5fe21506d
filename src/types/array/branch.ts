/**
 * A node of an array's trie above its leaves. It has room for the digits in use, rounded up to a power of two.
 *
 *     branch:  digits in use: 32 bits │ child: 4 bytes │ …
 */

import type { Arena } from '../../core/memory/arena.ts';
import type { Ref } from '../../core/memory/ref.ts';
import type { ArenaAccount } from '../../core/structures/arena-account.ts';
import { closeEntries, countOnes, openEntry, rankOf, usedDigitsOf, WORD_BYTES, wordOf } from './digits.ts';

export const FIRST_CHILD_WORD = 1;

function roomFor(count: number): number {
  return count <= 1 ? 1 : 1 << (32 - Math.clz32(count - 1));
}

function branchBytes(childCount: number): number {
  return (FIRST_CHILD_WORD + childCount) * WORD_BYTES;
}

export function childOf(arena: Arena, branch: Ref, digit: number): Ref {
  const { words } = arena.regionOf(branch);
  const at = wordOf(arena, branch);
  return words[at + FIRST_CHILD_WORD + rankOf(words[at], digit)] as Ref;
}

/** For a digit that is in use. */
export function setChild(arena: Arena, branch: Ref, digit: number, child: Ref): void {
  const { words } = arena.regionOf(branch);
  const at = wordOf(arena, branch);
  words[at + FIRST_CHILD_WORD + rankOf(words[at], digit)] = child;
}

export function createBranch(account: ArenaAccount, digit: number, child: Ref): Ref {
  const { arena } = account;
  const branch = account.allocate(branchBytes(1));
  const { words } = arena.regionOf(branch);
  const at = wordOf(arena, branch);
  words[at] = 1 << digit;
  words[at + FIRST_CHILD_WORD] = child;
  return branch;
}

/** For a digit that is not in use. Returns the branch, which may have moved. */
export function addChild(account: ArenaAccount, old: Ref, digit: number, child: Ref): Ref {
  const { arena } = account;
  const count = countOnes(usedDigitsOf(arena, old));
  const branch = roomFor(count) > count ? old : account.move(old, branchBytes(2 * count), branchBytes(count));
  const at = wordOf(arena, branch);
  openEntry(arena.regionOf(branch).words, at, at + FIRST_CHILD_WORD, 1, digit);
  setChild(arena, branch, digit, child);
  return branch;
}

/** Drops some children, but not all. Returns the branch, which may have moved. */
export function dropChildren(account: ArenaAccount, branch: Ref, dropped: number): Ref {
  const { words } = account.arena.regionOf(branch);
  const at = wordOf(account.arena, branch);
  const roomBefore = roomFor(countOnes(words[at]));
  closeEntries(words, at, at + FIRST_CHILD_WORD, 1, dropped);
  const count = countOnes(words[at]);
  return roomFor(count) === roomBefore
    ? branch
    : account.shrink(branch, branchBytes(roomFor(count)), branchBytes(count));
}
