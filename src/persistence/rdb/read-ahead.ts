/**
 * Has another thread go through a dump ahead of the loader, and do its share: the checksum, LZF, and the checks of
 * listpacks. Only reading a record tells where the next begins, so the stretches follow one another.
 *
 * The loader never waits for that thread. Whenever it has got ahead, the next stretch starts from where it is. The thread
 * only skims what the loader will reach before the stretch is done, so the two share the work however fast each is.
 */
import { copyBytes, Region } from '../../bytes/region.ts';
import { Slice } from '../../bytes/slice.ts';
import { REDTHREAD_VERSION } from '../../core/common/version.ts';
import type { TypeRegistry } from '../../core/keyspace/type-registry.ts';
import { DecodedStrings } from '../../core/rdb/decoded-strings.ts';
import { PORTABLE_VERSION, versionFor } from '../../core/rdb/format.ts';
import type { Layouts } from '../../core/rdb/layout.ts';
import type { RdbReader } from '../../core/rdb/reader.ts';
import type { Checkpoint, DecodedStretch, DecodingTask } from './decoding-task.ts';

const BUFFER_COUNT = 4;
const BUFFER_BYTES = 2 * 1024 ** 2;
/** Starting the thread, or one large value, can make a stretch take far longer than the next will. */
const MAX_PACE_BYTES = 8 * 1024 ** 2;

export interface DecodingPool {
  run(task: DecodingTask): Promise<DecodedStretch>;
  destroy(): Promise<void>;
}

export class ReadAhead {
  readonly strings = new DecodedStrings();
  private readonly shared = new Region(new SharedArrayBuffer(BUFFER_BYTES));
  /** How far the loader got while the latest stretch was being decoded. */
  private paceBytes = 0;
  /** Where the latest stretch ended. */
  private reached: Checkpoint = { offset: -1, checksum: undefined };
  /** The record there has no layout, so the loader must pass it first. */
  private isStalled = false;
  private isBusy = false;
  private isOver = false;

  /** `onFailure` is told why the rest of the load goes without. */
  constructor(
    private readonly pool: DecodingPool,
    private readonly reader: RdbReader,
    private readonly types: TypeRegistry,
    private readonly onFailure: (error: unknown) => void,
  ) {
    for (let left = BUFFER_COUNT; left > 0; left--) this.strings.spares.push(Region.allocate(BUFFER_BYTES));
    reader.decoded = this.strings;
  }

  /** Starts the next stretch if it can. Call it between the loader's slices. */
  proceed(isBetweenRecords: boolean): void {
    const { reader, strings } = this;
    const isBehind = this.reached.offset < reader.offset;
    if (this.isBusy || this.isOver || (isBehind ? !isBetweenRecords : this.isStalled)) return;
    strings.seek(reader.offset);
    const buffer = strings.spares.pop();
    if (buffer === undefined) return;
    const from = isBehind ? { offset: reader.offset, checksum: reader.checksum()?.toString() } : this.reached;
    this.decode(from, buffer).catch((error) => this.isOver || this.onFailure(error));
  }

  end(): void {
    this.isOver = true;
    this.reader.decoded = undefined;
    void this.pool.destroy();
  }

  /** Valkey gives other meanings to the later types. */
  private get layouts(): Layouts {
    const all = this.types.all.flatMap(({ stored }) => Object.entries(stored.layouts ?? {}));
    const isKnown = (type: number): boolean => !this.reader.isFromValkey || versionFor(type) === PORTABLE_VERSION;
    return Object.fromEntries(all.filter(([type]) => isKnown(Number(type))));
  }

  /** A failure leaves it busy, so that no further stretch starts. */
  private async decode(from: Checkpoint, buffer: Region): Promise<void> {
    const { reader, layouts, shared } = this;
    const { fd, offset } = reader;
    const wantedOffset = Math.max(from.offset, offset + this.paceBytes);
    const output = shared.buffer as SharedArrayBuffer;
    this.isBusy = true;
    const { to, usedBytes } = await this.pool.run({
      release: REDTHREAD_VERSION,
      fd,
      from,
      wantedOffset,
      layouts,
      output,
    });
    if (this.isOver) return;
    this.paceBytes = Math.min(reader.offset - offset, MAX_PACE_BYTES);
    copyBytes(shared, 0, buffer, 0, usedBytes);
    this.strings.add(new Slice().set(buffer, 0, usedBytes));
    if (to.checksum !== undefined) reader.takeChecksum(to.offset, Slice.of(to.checksum));
    this.reached = to;
    this.isStalled = to.offset === from.offset;
    this.isBusy = false;
    this.proceed(false);
  }
}
