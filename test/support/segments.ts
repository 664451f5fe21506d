// Node 20 collects the whole heap for every 64 MiB of buffers, which is for every core. So cores hand their segments on.
import { Region } from '../../src/bytes/region.ts';
import { SEGMENT_BYTES } from '../../src/core/memory/ref.ts';
import { hollowOut } from '../../src/core/memory/segments.ts';

const MAX_SPARE_COUNT = 4;
const spares = [];
const { allocate } = Region;
Region.allocate = (sizeBytes) => (sizeBytes === SEGMENT_BYTES && spares.pop()) || allocate(sizeBytes);

/** Any later use of the arena throws. */
export function recycleSegments({ segments }) {
  for (const { index, frontier } of segments.all.splice(0).slice(0, MAX_SPARE_COUNT - spares.length)) {
    const region = segments.regions[index];
    region.bytes.fill(0, 0, frontier);
    spares.push(new Region(region.buffer));
    hollowOut(region);
    segments.place(index, region);
  }
}
