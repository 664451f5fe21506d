import { copyBytes } from '../../bytes/region.ts';
import { Slice } from '../../bytes/slice.ts';
import { CHUNK_BYTES, kernels, SCRATCH_AT } from '../../kernels/kernels.ts';
import { CHECKSUM_BYTES } from './format.ts';

const STATE_AT = SCRATCH_AT;
const INPUT_AT = SCRATCH_AT + 2048;

/** Redis's CRC-64 of all the bytes that it has been given. */
export class Crc64 {
  private readonly state = Slice.allocate(CHECKSUM_BYTES);

  update({ region, start, end }: Slice): this {
    const { memory, run } = kernels();
    const { state } = this;
    state.copyTo(memory, STATE_AT);
    for (let at = start; at < end; at += CHUNK_BYTES) {
      const length = Math.min(end - at, CHUNK_BYTES);
      copyBytes(region, at, memory, INPUT_AT, length);
      run.advanceCrc64(STATE_AT, INPUT_AT, length);
    }
    copyBytes(memory, STATE_AT, state.region, state.start, CHECKSUM_BYTES);
    return this;
  }

  /** Goes on from a checksum that `toBytes` gave. */
  resume(checksum: Slice): void {
    checksum.copyTo(this.state.region, this.state.start);
  }

  /** As it is stored. */
  toBytes(): Slice {
    return this.state.copy();
  }
}
