/** The order in which Redis changes several values, which shows in legacy replies and in what a failure leaves. */

import type { Slice } from '../../bytes/slice.ts';
import { parseInt64 } from '../../numbers/int64.ts';
import type { JsonNode, Location } from './node.ts';
import { isDigit } from './text/scanning.ts';
import { unquoted } from './text/strings.ts';

function compareSteps(a: number | Slice, b: number | Slice): number {
  const [x, y] = [indexOf(a), indexOf(b)];
  if (x !== undefined && y !== undefined) return y - x;
  if (x !== undefined || y !== undefined) return x === undefined ? -1 : 1;
  return unquoted(a as Slice).compare(unquoted(b as Slice));
}

/** A name of digits counts as an index. */
function indexOf(step: number | Slice): number | undefined {
  if (typeof step === 'number') return step;
  const index = isDigit(step.at(1)) ? parseInt64(step.sub(1, step.length - 1)) : undefined;
  return typeof index === 'number' ? index : undefined;
}

function compareShared(a: Location, b: Location): number {
  for (let at = 0; at < Math.min(a.length, b.length); at++) {
    const order = compareSteps(a[at], b[at]);
    if (order !== 0) return order;
  }
  return 0;
}

/** A value comes after all inside it, and higher indexes come first. So no change moves a value that is still to come. */
export function innerFirst(a: Location, b: Location): number {
  return compareShared(a, b) || b.length - a.length;
}

/** The locations of the matches that lie in no other, higher indexes first. One that is matched twice stays twice. */
export function outermost(matches: readonly JsonNode[]): Location[] {
  const sorted = matches.map(({ location }) => location).sort((a, b) => compareShared(a, b) || a.length - b.length);
  let outer = sorted[0];
  return sorted.filter((location) => {
    if (location.length > outer.length && compareShared(outer, location) === 0) return false;
    outer = location;
    return true;
  });
}
