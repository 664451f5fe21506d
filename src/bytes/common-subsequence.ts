import type { Slice } from './slice.ts';

/** A run of bytes that two strings share, by where it starts in each. */
export interface CommonRun {
  inFirst: number;
  inSecond: number;
  length: number;
}

/**
 * The textbook table holds the length of the longest common subsequence of every pair of prefixes. Filling it needs
 * only the row before, and walking back through it only which neighbour was the greater, so this keeps a bit a cell.
 */
function findDirections(first: Slice, second: Slice): Uint8Array {
  const { bytes } = second.region;
  const { start, length } = second;
  const rowBytes = Math.ceil(length / 8);
  const dropsFromFirst = new Uint8Array(first.length * rowBytes);
  const lengths = new Int32Array(length);
  for (let row = 0; row < first.length; row++) {
    const byte = first.at(row);
    let diagonal = 0;
    let left = 0;
    for (let column = 0; column < length; column++) {
      const above = lengths[column];
      if (byte === bytes[start + column]) {
        left = diagonal + 1;
      } else if (above > left) {
        left = above;
        dropsFromFirst[row * rowBytes + (column >>> 3)] |= 1 << (column & 7);
      }
      lengths[column] = left;
      diagonal = above;
    }
  }
  return dropsFromFirst;
}

/** The runs of a longest common subsequence, last first. Among equally long ones, it is the one that Redis picks. */
export function longestCommonSubsequence(first: Slice, second: Slice): CommonRun[] {
  const dropsFromFirst = findDirections(first, second);
  const rowBytes = Math.ceil(second.length / 8);
  const runs: CommonRun[] = [];
  let row = first.length - 1;
  let column = second.length - 1;
  while (row >= 0 && column >= 0) {
    let length = 0;
    for (; row >= 0 && column >= 0 && first.at(row) === second.at(column); row--, column--) length++;
    if (length > 0) runs.push({ inFirst: row + 1, inSecond: column + 1, length });
    else if (dropsFromFirst[row * rowBytes + (column >>> 3)] & (1 << (column & 7))) row--;
    else column--;
  }
  return runs;
}
