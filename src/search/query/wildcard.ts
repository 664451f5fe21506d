import { Slice } from '../../bytes/slice.ts';
import type { Deadline } from './deadline.ts';
import type { PatternNode } from './syntax.ts';

/** The items of a pattern that are not bytes. */
const ANY_RUN = -1;
const ANY_CHARACTER = -2;

function itemsOf({ kind, text }: PatternNode): number[] {
  const items = kind === 'suffix' || kind === 'infix' ? [ANY_RUN] : [];
  for (let at = 0; at < text.length; at++) {
    const character = kind === 'wildcard' ? text[at] : '';
    if (character === '\\' && at + 1 < text.length) at++;
    items.push(character === '*' ? ANY_RUN : character === '?' ? ANY_CHARACTER : text.charCodeAt(at));
  }
  return kind === 'prefix' || kind === 'infix' ? [...items, ANY_RUN] : items;
}

/** A pattern in which `*` stands for any text and `?` for one character of UTF-8. */
export class Wildcard {
  /** What every term that fits begins with. */
  readonly prefix: Slice;
  private readonly items: readonly number[];

  constructor(node: PatternNode) {
    const items = itemsOf(node);
    const firstOpen = items.findIndex((item) => item < 0);
    this.items = items;
    this.prefix = Slice.over(Uint8Array.from(firstOpen < 0 ? items : items.slice(0, firstOpen)));
  }

  /** After a mismatch only the latest `*` has to try again, one byte further on. */
  fits({ region: { bytes }, start, end }: Slice, deadline: Deadline): boolean {
    const { items } = this;
    let index = 0;
    let afterRun = -1;
    let runEnd = start;
    for (let at = start; at < end; ) {
      const item = index < items.length ? items[index++] : undefined;
      if (item === ANY_RUN) {
        if (index === items.length) return true;
        afterRun = index;
        runEnd = at;
      } else if (item === ANY_CHARACTER) {
        do at++;
        while (at < end && (bytes[at] & 0xc0) === 0x80);
      } else if (item === bytes[at]) {
        at++;
      } else {
        if (afterRun < 0) return false;
        deadline.spend(at - runEnd);
        index = afterRun;
        at = ++runEnd;
      }
    }
    while (index < items.length && items[index] === ANY_RUN) index++;
    return index === items.length;
  }
}
