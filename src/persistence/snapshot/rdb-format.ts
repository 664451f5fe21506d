import { Slice } from '../../bytes/slice.ts';
import { RdbType } from '../../core/rdb/format.ts';
import { NEVER } from '../../types/hash/hash-fields.ts';
import type { HeldValue } from './held-value.ts';
import type { KeyHead } from './sink.ts';
import { type FileFormat, type SnapshotFile, writeStreamElement } from './snapshot-file.ts';

/** A snapshot as an RDB file. */
export class RdbFormat implements FileFormat {
  readonly compresses: boolean;
  /** The sizes of the databases that have not been selected yet. */
  private readonly sizes: Map<number, readonly number[]>;

  constructor(private readonly file: SnapshotFile) {
    const { plan, out } = file;
    this.compresses = plan.compresses;
    this.sizes = new Map(plan.sizes.map(([dbIndex, ...counts]) => [dbIndex, counts]));
    out.beginFile(plan.version);
    for (const [name, value] of Object.entries(plan.aux)) out.aux(name, value);
    for (const source of plan.libraries) out.functionLibrary(Slice.of(source));
  }

  select(dbIndex: number): void {
    const { out } = this.file;
    out.selectDb(dbIndex);
    const counts = this.sizes.get(dbIndex);
    if (counts) out.resizeDb(counts[0], counts[1]);
    this.sizes.delete(dbIndex);
  }

  whole(head: KeyHead, value: Slice): void {
    this.writeHead(head);
    this.file.out.string(value);
  }

  element(held: HeldValue, first: Slice, second: Slice, number: number): void {
    const { type, earliestMs } = held.head;
    if (type === RdbType.ListOfNodes) held.writerAt(number).listNode(first);
    else if (type === RdbType.Set) held.writerAt().string(first);
    else if (type === RdbType.SortedSet) held.writerAt().scoredMember(first, number);
    else if (type === RdbType.Hash) held.writerAt().field(first, second);
    else if (type === RdbType.HashWithExpiry) held.writerAt().expiringField(first, second, number, earliestMs);
    else writeStreamElement(held.writerAt(), first, second);
  }

  collection(held: HeldValue): void {
    this.writeHead(held.head);
    if (held.head.type !== RdbType.StreamWithActiveTimes) this.file.out.length(held.elementCount);
    held.drain(this.file.append);
  }

  end(): Slice {
    return this.file.out.endFile();
  }

  private writeHead({ expiry, usage, type, key, earliestMs }: KeyHead): void {
    const { out, plan } = this.file;
    if (expiry !== undefined) out.expiry(expiry);
    if (plan.usage === 'idle') out.idle(usage);
    else if (plan.usage === 'frequency') out.frequency(usage);
    out.byte(type);
    out.string(key);
    if (earliestMs !== NEVER) out.time(earliestMs);
  }
}
