import { Slice } from '../../bytes/slice.ts';
import type { HeldValue } from './held-value.ts';
import type { KeyHead } from './records.ts';
import type { FileFormat, SnapshotFile } from './snapshot-file.ts';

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
    out.raw(Slice.of(plan.modules.beforeKeys));
    for (const source of plan.libraries) out.functionLibrary(Slice.of(source));
  }

  select(dbIndex: number): void {
    const { out } = this.file;
    out.selectDb(dbIndex);
    const counts = this.sizes.get(dbIndex);
    if (counts) out.resizeDb(counts[0], counts[1]);
    this.sizes.delete(dbIndex);
  }

  beginKey({ expiry, usage, type, key }: KeyHead): void {
    const { out, plan } = this.file;
    if (expiry !== undefined) out.expiry(expiry);
    if (plan.usage === 'idle') out.idle(usage);
    else if (plan.usage === 'frequency') out.frequency(usage);
    out.byte(type);
    out.string(key);
  }

  writeHeld(held: HeldValue): void {
    this.beginKey(held.head);
    held.drain(this.file.append);
  }

  end(): Slice {
    const { out, plan } = this.file;
    out.raw(Slice.of(plan.modules.afterKeys));
    return out.endFile();
  }
}
