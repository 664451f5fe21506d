import { Slice } from '../../../bytes/slice.ts';
import { KeyRecord } from '../../../core/keyspace/key-record.ts';
import type { Store } from '../../../core/keyspace/store.ts';
import { DENSE_BYTES, mergeDense, writeDense } from './dense.ts';
import { HyperLogLog } from './hyperloglog.ts';
import { emptyRanks, estimateRanks, indexOf, offerFor, REGISTER_COUNT, REGISTER_MASK, rankOf } from './registers.ts';

const ELEMENT_COUNT = 1_000_000;
/** Six standard errors. */
const TOLERANCE = (6 * 1.04) / Math.sqrt(REGISTER_COUNT);
/** A few early elements may share a register. */
const TOLERATED_COLLISIONS = 4;

function checkPacking({ random }: Store): string | undefined {
  const written = emptyRanks('single');
  for (const index of written.keys()) written[index] = random.int32() & REGISTER_MASK;
  const packed = Slice.allocate(DENSE_BYTES);
  const read = emptyRanks('union');
  writeDense(packed, written);
  mergeDense(packed, read);
  return Buffer.compare(read, written) === 0 ? undefined : 'dense registers do not read back';
}

function checkCounting({ random }: Store, subject: HyperLogLog): string | undefined {
  const plainRanks = emptyRanks('union');
  const element = Slice.allocate(8);
  element.region.view.setInt32(element.start + 4, random.int32());
  for (let count = 1, checkpoint = 1; count <= ELEMENT_COUNT; count++) {
    element.region.view.setInt32(element.start, count);
    const offer = offerFor(element);
    subject.take(offer);
    plainRanks[indexOf(offer)] = Math.max(plainRanks[indexOf(offer)], rankOf(offer));
    if (count < checkpoint) continue;
    const estimate = Number(subject.recount());
    if (estimate !== estimateRanks(plainRanks)) return `the encodings disagree at ${count} elements`;
    if (Math.abs(estimate - count) > count * TOLERANCE + TOLERATED_COLLISIONS) return `${count} counted as ${estimate}`;
    checkpoint *= 10;
  }
  return undefined;
}

/** Holds both encodings against plain registers, and the estimate against the truth. Returns what is wrong, if any. */
export function findHyperLogLogFault(store: Store): string | undefined {
  const record = new KeyRecord(store).create(new Slice(), HyperLogLog.type);
  try {
    HyperLogLog.initialize(record);
    return checkPacking(store) ?? checkCounting(store, new HyperLogLog(record));
  } finally {
    record.destroy();
  }
}
