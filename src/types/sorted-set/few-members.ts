import type { Slice } from '../../bytes/slice.ts';

/** A result of up to so many members is quicker to sort as a list than to put into a table. */
export const FEW_MEMBERS = 128;

export interface ScoredMember {
  readonly member: Slice;
  readonly score: number;
}

/** Puts them in the order of a sorted set. */
export function sortMembers(members: ScoredMember[]): ScoredMember[] {
  return members.sort((a, b) => a.score - b.score || a.member.compare(b.member));
}
