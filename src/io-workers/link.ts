import { Gauges } from '../connection/gauges.ts';
import { Doorbell } from '../ring/doorbell.ts';
import { allocateRing } from '../ring/ring.ts';
import { ThreadMeter } from './thread-meter.ts';

const RING_BYTES = 1024 * 1024;

/** The shared memory that joins one I/O worker to the core. */
export interface LinkMemory {
  readonly requests: SharedArrayBuffer;
  readonly replies: SharedArrayBuffer;
  readonly gauges: SharedArrayBuffer;
  readonly meter: SharedArrayBuffer;
  readonly workerBell: SharedArrayBuffer;
  /** The same for every link. */
  readonly coreBell: SharedArrayBuffer;
}

/**
 * The rings start one lap short of where their 32-bit positions turn negative, so that every server that does any
 * work passes that point early instead of after gigabytes.
 */
export function allocateLink(coreBell: SharedArrayBuffer): LinkMemory {
  const startPosition = 2 ** 31 - RING_BYTES;
  return {
    requests: allocateRing(RING_BYTES, startPosition),
    replies: allocateRing(RING_BYTES, startPosition),
    gauges: Gauges.allocate(),
    meter: ThreadMeter.allocate(),
    workerBell: Doorbell.allocate(),
    coreBell,
  };
}
