import { tuningDirectives } from '../config/directives/tuning.ts';
import { Gauges } from '../connection/gauges.ts';
import { StageMarks } from '../connection/stage-marks.ts';
import { Doorbell } from '../ring/doorbell.ts';
import { allocateRing } from '../ring/ring.ts';
import { ThreadMeter } from './thread-meter.ts';

/** The shared memory that joins one I/O worker to the core. */
export interface LinkMemory {
  readonly requests: SharedArrayBuffer;
  readonly replies: SharedArrayBuffer;
  readonly gauges: SharedArrayBuffer;
  readonly meter: SharedArrayBuffer;
  readonly marks: SharedArrayBuffer;
  readonly workerBell: SharedArrayBuffer;
  /** The same for every link. */
  readonly coreBell: SharedArrayBuffer;
}

/**
 * The rings start one lap short of where their 32-bit positions turn negative, so that every server that does any
 * work passes that point early instead of after gigabytes.
 */
export function allocateLink(
  coreBell: SharedArrayBuffer,
  ringBytes = tuningDirectives['io-ring-size'].default,
): LinkMemory {
  const startPosition = 2 ** 31 - ringBytes;
  return {
    requests: allocateRing(ringBytes, startPosition),
    replies: allocateRing(ringBytes, startPosition),
    gauges: Gauges.allocate(),
    meter: ThreadMeter.allocate(),
    marks: StageMarks.allocate(),
    workerBell: Doorbell.allocate(),
    coreBell,
  };
}
