const AWAKE = 0;
const ASLEEP = 1;

/** The memory holds the state, and after it a count of wake-ups. */
const WAKE_UPS_OFFSET = 8;

/**
 * Lets any thread wake one sleeping thread, at the price of a single load while that thread is awake.
 *
 * The sleeper announces itself, then looks for work once more; a producer publishes its work, then looks for a
 * sleeper. Atomics are sequentially consistent, so at least one of them sees what the other did.
 */
export class Doorbell {
  private readonly state: Int32Array;
  private readonly wakeUps: Float64Array;
  private isWaiting = false;

  constructor(memory: SharedArrayBuffer) {
    this.state = new Int32Array(memory, 0, 1);
    this.wakeUps = new Float64Array(memory, WAKE_UPS_OFFSET);
  }

  static allocate(): SharedArrayBuffer {
    return new SharedArrayBuffer(WAKE_UPS_OFFSET + Float64Array.BYTES_PER_ELEMENT);
  }

  get wakeUpCount(): number {
    return this.wakeUps[0];
  }

  ring(): void {
    if (Atomics.load(this.state, 0) === ASLEEP && Atomics.exchange(this.state, 0, AWAKE) === ASLEEP) {
      Atomics.notify(this.state, 0);
    }
  }

  /**
   * Has `wake` called after the next ring, while the thread's event loop goes on. Returns false, and arranges nothing,
   * when there is work already.
   */
  sleep(hasWork: () => boolean, wake: () => void): boolean {
    // A wait that is still pending either has been notified or will be by the next ring.
    if (this.isWaiting) return !hasWork();
    Atomics.store(this.state, 0, ASLEEP);
    if (hasWork()) {
      Atomics.store(this.state, 0, AWAKE);
      return false;
    }
    const wait = Atomics.waitAsync(this.state, 0, ASLEEP);
    if (!wait.async) return false;
    this.isWaiting = true;
    wait.value.then(() => {
      this.isWaiting = false;
      this.wakeUps[0]++;
      wake();
    });
    return true;
  }
}
