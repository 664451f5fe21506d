/**
 * A long string whose pieces arrive in any order.
 *
 * LZF refers only to earlier output, so pieces that are compressed one by one make one compressed string when they are
 * joined. Whether that is shorter than the plain string is known only at the end, so each piece waits in its own
 * shorter form, and those in the other are converted then.
 */

import { ByteBuffer } from '../../bytes/byte-buffer.ts';
import type { Slice } from '../../bytes/slice.ts';
import { compress, decompress, literalBytes, writeAsLiterals } from '../../core/rdb/lzf.ts';
import { RdbWriter } from '../../core/rdb/writer.ts';
import type { Run, RunStore } from './run-store.ts';

interface Piece {
  readonly run: Run;
  readonly length: number;
}

function isPacked({ run, length }: Piece): boolean {
  return run.length < length;
}

export class HeldString {
  private readonly pieces: Piece[] = [];
  private readonly scratch = new ByteBuffer();

  constructor(
    private readonly store: RunStore,
    private readonly compresses: boolean,
  ) {}

  add(place: number, bytes: Slice): void {
    const packed = this.room(bytes.length - 1);
    packed.length = this.compresses ? compress(bytes, packed) : 0;
    this.pieces.push({ run: this.store.keep(place, packed.length > 0 ? packed : bytes), length: bytes.length });
  }

  get sizeBytes(): number {
    const { header, bodyBytes } = this.chooseForm();
    return header.length + bodyBytes;
  }

  /** Hands over the string as an RDB file has it. */
  drain(take: (bytes: Slice) => void): void {
    const { header, staysPacked } = this.chooseForm();
    take(header);
    for (const piece of this.pieces.sort((a, b) => a.run.place - b.run.place)) {
      const bytes = this.store.take(piece.run);
      take(isPacked(piece) === staysPacked ? bytes : this.convert(piece, bytes));
    }
  }

  private chooseForm(): { header: Slice; bodyBytes: number; staysPacked: boolean } {
    const { pieces } = this;
    const length = pieces.reduce((sum, piece) => sum + piece.length, 0);
    const packedBytes = pieces.reduce(
      (sum, piece) => sum + (isPacked(piece) ? piece.run.length : literalBytes(piece.length)),
      0,
    );
    const staysPacked = packedBytes < length;
    const header = new RdbWriter({ compresses: false, hasChecksum: false });
    if (staysPacked) header.compressedHeader(packedBytes, length);
    else header.length(length);
    return { header: header.take(), bodyBytes: Math.min(packedBytes, length), staysPacked };
  }

  private convert(piece: Piece, bytes: Slice): Slice {
    const converted = this.room(isPacked(piece) ? piece.length : literalBytes(piece.length));
    if (isPacked(piece)) decompress(bytes, converted);
    else writeAsLiterals(bytes, converted);
    return converted;
  }

  private room(sizeBytes: number): Slice {
    this.scratch.clear();
    this.scratch.extend(sizeBytes);
    return this.scratch.toSlice();
  }
}
