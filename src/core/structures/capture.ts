/**
 * Reads a large structure as it was at one moment, while it goes on changing.
 *
 * The structure hands each of its nodes to a visitor exactly once: when `step` reaches the node or, if that comes
 * first, just before the node is changed or freed. Nodes made after the start are not handed over. So one write costs
 * at most a node or two, however large the structure is. A structure has at most one capture at a time.
 */
export interface Capture {
  /** Hands over at most one more node, and returns whether the capture is complete. */
  step(): boolean;
  cancel(): void;
  /** How many elements it has yet to hand over, if it counts them. A snapshot fails unless this ends at 0. */
  readonly owedCount?: number;
}

/** The same capture, which calls `end` when it is complete. */
export function afterCapture(capture: Capture, end: () => void): Capture {
  return {
    step() {
      const isComplete = capture.step();
      if (isComplete) end();
      return isComplete;
    },
    cancel: () => capture.cancel(),
    get owedCount() {
      return capture.owedCount;
    },
  };
}

/** A capture that takes these steps. `end` is called when it is complete or cancelled. */
export function captureOf(steps: Iterator<void>, end: () => void): Capture {
  return afterCapture({ step: () => steps.next().done === true, cancel: end }, end);
}
