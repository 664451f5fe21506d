/**
 * SCANDUMP and LOADCHUNK. The first chunk is a header, and has the position 1. The others are parts of the tables: the
 * position of each is 1 more than the number of the tables' bytes up to its end.
 */

import type { Slice } from '../../bytes/slice.ts';
import type { Sketch, Table } from './sketch.ts';

export const HEADER_POSITION = 1;
const MAX_CHUNK_BYTES = 16 * 1024 ** 2;

/** From a position to the end of its table. */
function restAt(tables: readonly Table[], position: number): Table | undefined {
  let offset = position - HEADER_POSITION;
  if (offset < 0) return undefined;
  for (const { at, length } of tables) {
    if (offset < length) return { at: at + offset, length: length - offset };
    offset -= length;
  }
  return undefined;
}

/** The chunk that follows the one with this position. */
export function chunkAfter(sketch: Sketch, tables: readonly Table[], position: number): Slice | undefined {
  const rest = restAt(tables, position);
  return rest && sketch.bytesOf(rest).head(MAX_CHUNK_BYTES);
}

export function loadChunk(
  sketch: Sketch,
  tables: readonly Table[],
  position: number,
  chunk: Slice,
): 'loaded' | 'outside' | 'too long' {
  const rest = restAt(tables, position - chunk.length);
  if (rest === undefined) return 'outside';
  if (chunk.length > rest.length) return 'too long';
  sketch.write(rest.at, chunk);
  sketch.changed();
  return 'loaded';
}
