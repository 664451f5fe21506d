/** A value must be in one piece in the file, but a large one's parts arrive among other keys. They wait here. */

import type { Slice } from '../../bytes/slice.ts';
import { RdbWriter } from '../../core/rdb/writer.ts';
import { HeldString } from './held-string.ts';
import { KeyHead } from './records.ts';
import type { Run, RunStore } from './run-store.ts';

const RUN_BYTES = 64 * 1024;

export class HeldValue {
  readonly head = new KeyHead();
  private readonly latest: RdbWriter;
  private readonly runs: Run[] = [];
  /** The first and the last place of what `latest` has. */
  private firstPlace = 0;
  private lastPlace = 0;
  private string: HeldString | undefined = undefined;

  constructor(
    head: KeyHead,
    private readonly store: RunStore,
    private readonly compresses: boolean,
  ) {
    Object.assign(this.head, head, { key: head.key.copy() });
    this.latest = new RdbWriter({ compresses, hasChecksum: false });
  }

  get sizeBytes(): number {
    return this.runs.reduce(
      (sum, { length }) => sum + length,
      this.latest.pendingBytes + (this.string?.sizeBytes ?? 0),
    );
  }

  /** Where to write what comes next. */
  get writer(): RdbWriter {
    if (this.latest.pendingBytes >= RUN_BYTES) this.endRun(this.lastPlace);
    return this.latest;
  }

  moveTo(place: number): void {
    if (place !== this.lastPlace + 1) this.endRun(place);
    this.lastPlace = place;
  }

  addStringPiece(place: number, bytes: Slice): void {
    this.string ??= new HeldString(this.store, this.compresses);
    this.string.add(place, bytes);
  }

  /** Hands over all that was written, in order. */
  drain(take: (bytes: Slice) => void): void {
    const { runs, store, string } = this;
    if (runs.length === 0 && string === undefined) return void take(this.latest.take());
    this.endRun(this.lastPlace);
    runs.sort((a, b) => a.place - b.place);
    for (const run of runs) if (run.place === 0) take(store.take(run));
    string?.drain(take);
    for (const run of runs) if (run.place > 0) take(store.take(run));
  }

  private endRun(nextPlace: number): void {
    if (this.latest.pendingBytes > 0) this.runs.push(this.store.keep(this.firstPlace, this.latest.take()));
    this.firstPlace = nextPlace;
  }
}
