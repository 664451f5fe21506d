/**
 * The objects of a few thousand parked values that are dear to make again, by descriptor.
 *
 * A place changes hands only after it has long been unused. Otherwise, with many more values in use than there are
 * places, each command would make objects that last just long enough to burden the garbage collector.
 */
import { NULL, type Ref } from '../memory/ref.ts';
import { spreadDescriptor } from '../structures/descriptor.ts';
import type { LargeValue } from '../structures/large-value.ts';

const PLACE_BITS = 12;
/** An era is one top-level command. */
const MAX_UNUSED_ERAS = 1_000_000;

export class KeptValues {
  private readonly descriptors = new Int32Array(1 << PLACE_BITS);
  private readonly values = new Array<LargeValue | undefined>(1 << PLACE_BITS).fill(undefined);
  private readonly eras = new Float64Array(1 << PLACE_BITS);
  /** While it is 0, as on most servers, a search need not read the arrays. */
  private count = 0;

  find(descriptor: Ref, era: number): LargeValue | undefined {
    const place = spreadDescriptor(descriptor, PLACE_BITS);
    if (this.count === 0 || this.descriptors[place] !== descriptor) return undefined;
    this.eras[place] = era;
    return this.values[place];
  }

  /** Returns whether it has the value now. If so, the objects must stay those of that descriptor. */
  offer(descriptor: Ref, value: LargeValue, era: number): boolean {
    if (this.find(descriptor, era) !== undefined) return true;
    if (value.isWorthKeeping !== true) return false;
    const place = spreadDescriptor(descriptor, PLACE_BITS);
    if (this.descriptors[place] === NULL) this.count++;
    else if (era - this.eras[place] <= MAX_UNUSED_ERAS) return false;
    this.descriptors[place] = descriptor;
    this.values[place] = value;
    this.eras[place] = era;
    return true;
  }

  forget(descriptor: Ref): void {
    const place = spreadDescriptor(descriptor, PLACE_BITS);
    if (this.count === 0 || this.descriptors[place] !== descriptor) return;
    this.descriptors[place] = NULL;
    this.values[place] = undefined;
    this.count--;
  }
}
