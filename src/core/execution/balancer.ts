/**
 * Decides which thread serves each connection, from the load of each short period.
 *
 * A worker adds two wake-ups to a round trip, so connections are best *gathered* on the core until that is the limit.
 * Whether *spreading* them over the workers then helps depends on more than can be foreseen: what else wants the CPUs,
 * and how much of the core's time goes to sockets. So it is tried, and kept only if more commands get done. A spread
 * that may have outlived its use is tried the other way. Each trial that fails makes the next one wait longer.
 *
 * A trial costs CPU, and shows nothing if the load ends first. So a burst is left on the core, unless spreading is known
 * to pay: the latest trial of it gained.
 */

/** A connection that had traffic in the period, and that can move. */
export interface Flow<T> {
  readonly connection: T;
  readonly thread: number;
  /** What its reading and writing took. Only the proportions matter. */
  readonly cost: number;
}

export interface Load<T> {
  /** The share of the period that each thread was not waiting for work. The core comes first. */
  readonly busyShares: readonly number[];
  /** The part of the core's share in which it had a CPU. */
  readonly coreRunningShare: number;
  readonly commandsPerSecond: number;
  /** How much CPU went unused that the process could have had. */
  readonly freeCpus: number;
  readonly flows: readonly Flow<T>[];
}

const CORE = 0;
/** A thread this busy holds its clients back. */
const SATURATED_SHARE = 0.85;
/** The core can do this much alone, with room to spare. */
const LIGHT_SHARE = 0.75;
/** More work than this, on all threads together, cannot be quicker on one. */
const HEAVY_SHARE = 2;
/** A command takes about a third more CPU by way of a worker, so with less than this there is little to gain. */
const LEAST_FREE_CPUS = 0.75;
/** Threads that differ by less are left as they are. */
const LEAST_GAP = 0.3;
/** Workers cost more CPU for each command, so they must do this much better. */
const LEAST_GAIN = 1.05;
/** Unless the core runs all the time even without its sockets: then only a clear loss is more than noise. */
const LEAST_GAIN_IF_CORE_RUNS = 0.9;

/** These are all in periods. */
const SETTLING_LENGTH = 1;
const MEASURED_LENGTH = 2;
const BURST_LENGTH = 6;
const FIRST_WAIT = 10;
const WAIT_FACTOR = 4;
const LONGEST_WAIT = 640;
/** Work has changed its kind when the commands that a unit of cost brings have changed by this factor. */
const CHANGE_FACTOR = 2;

const sum = (values: readonly number[]): number => values.reduce((total, value) => total + value, 0);
const costOf = (flows: readonly Flow<unknown>[]): number => sum(flows.map(({ cost }) => cost));

/** Counts the periods that call for a trial, and says when there have been enough. */
class Patience {
  private wait = 0;
  private left = 0;
  private density = 0;

  /** What a trial showed holds only for work of the same `density`. */
  isSpent(density: number): boolean {
    if (density > this.density * CHANGE_FACTOR || density < this.density / CHANGE_FACTOR) this.reset();
    return --this.left < 0;
  }

  extend(density: number): void {
    this.wait = this.left = Math.min(this.wait * WAIT_FACTOR || FIRST_WAIT, LONGEST_WAIT);
    this.density = density;
  }

  reset(): void {
    this.wait = this.left = 0;
  }
}

interface Trial<T> {
  readonly isSpreading: boolean;
  readonly formerRate: number;
  readonly formerFlows: readonly Flow<T>[];
  readonly rates: number[];
}

export class Balancer<T> {
  private readonly toSpread = new Patience();
  private readonly toGather = new Patience();
  private trial: Trial<T> | undefined = undefined;
  /** The rates of the latest periods in a row that called for a trial. */
  private rates: number[] = [];
  private hasSpreadGained = false;

  constructor(private readonly move: (connection: T, thread: number) => void) {}

  /** Takes the load of a period, once the moves that it last asked for are done. */
  review(load: Load<T>): void {
    const { busyShares, flows, freeCpus } = load;
    const offloaded = flows.filter(({ thread }) => thread !== CORE);
    const totalShare = sum(busyShares);
    if (totalShare < LIGHT_SHARE || flows.length === 0) {
      if (this.trial?.isSpreading) this.hasSpreadGained = false;
      this.trial = undefined;
      this.rates = [];
      this.gather(offloaded);
    } else if (this.trial !== undefined) {
      this.judge(this.trial, load);
    } else if (offloaded.length === 0) {
      this.consider(true, busyShares[CORE] >= SATURATED_SHARE && freeCpus >= LEAST_FREE_CPUS, load);
    } else if (this.equalize(load)) {
      this.rates = [];
    } else {
      this.consider(false, totalShare < HEAVY_SHARE && load.coreRunningShare < SATURATED_SHARE, load);
    }
  }

  private consider(isSpreading: boolean, mayHelp: boolean, load: Load<T>): void {
    const leastLength = isSpreading && !this.hasSpreadGained ? BURST_LENGTH : MEASURED_LENGTH;
    this.rates = mayHelp ? [...this.rates, load.commandsPerSecond].slice(-leastLength) : [];
    const patience = isSpreading ? this.toSpread : this.toGather;
    if (this.rates.length < leastLength || !patience.isSpent(densityOf(load))) return;
    const formerRate = sum(this.rates.slice(-MEASURED_LENGTH)) / MEASURED_LENGTH;
    this.trial = { isSpreading, formerRate, formerFlows: load.flows, rates: [] };
    this.rates = [];
    if (isSpreading) this.spread(load);
    else this.gather(load.flows);
  }

  private judge({ isSpreading, formerRate, formerFlows, rates }: Trial<T>, load: Load<T>): void {
    // Where a worker turns out to be the limit, the core takes a part back before the verdict.
    if (rates.push(load.commandsPerSecond) <= SETTLING_LENGTH && isSpreading) this.equalize(load);
    if (rates.length < SETTLING_LENGTH + MEASURED_LENGTH) return;
    this.trial = undefined;
    const rate = sum(rates.slice(SETTLING_LENGTH)) / MEASURED_LENGTH;
    const leastGain = load.coreRunningShare >= SATURATED_SHARE ? LEAST_GAIN_IF_CORE_RUNS : LEAST_GAIN;
    const isSpreadBetter = isSpreading ? rate >= formerRate * leastGain : formerRate >= rate * LEAST_GAIN;
    if (isSpreading) this.hasSpreadGained = rate >= formerRate * LEAST_GAIN;
    (isSpreadBetter ? this.toGather : this.toSpread).extend(densityOf(load));
    if (isSpreadBetter === isSpreading) (isSpreading ? this.toSpread : this.toGather).reset();
    else if (isSpreading) this.gather(load.flows);
    else for (const { connection, thread } of formerFlows) this.move(connection, thread);
  }

  private gather(flows: readonly Flow<T>[]): void {
    for (const { connection, thread } of flows) if (thread !== CORE) this.move(connection, CORE);
  }

  /** Shares the flows evenly among as many of the idlest workers as have a CPU. */
  private spread({ busyShares, flows, freeCpus }: Load<T>): void {
    const workers = busyShares
      .map((share, thread) => ({ thread, share, cost: 0 }))
      .slice(1)
      .sort((a, b) => a.share - b.share)
      .slice(0, Math.max(Math.round(freeCpus), 1));
    for (const { connection, cost } of flows.toSorted((a, b) => b.cost - a.cost)) {
      const worker = workers.reduce((best, other) => (other.cost < best.cost ? other : best));
      worker.cost += cost;
      this.move(connection, worker.thread);
    }
  }

  /** Moves flows from a saturated thread to the idlest, to close half the gap from each side. Says whether it did. */
  private equalize({ busyShares, flows }: Load<T>): boolean {
    const workerShare = sum(busyShares.slice(1));
    const workerCost = costOf(flows.filter(({ thread }) => thread !== CORE));
    const sharesOfSources = busyShares.map((share, thread) =>
      flows.some((flow) => flow.thread === thread) ? share : 0,
    );
    const from = sharesOfSources.indexOf(Math.max(...sharesOfSources));
    const to = busyShares.indexOf(Math.min(...busyShares));
    const gap = busyShares[from] - busyShares[to];
    if (busyShares[from] < SATURATED_SHARE || gap < LEAST_GAP || workerShare === 0) return false;

    // A worker does nothing but read and write, so the workers' time says what a cost comes to.
    let roomCost = (gap / 2) * (workerCost / workerShare);
    let hasMoved = false;
    for (const { connection, thread, cost } of flows.toSorted((a, b) => b.cost - a.cost)) {
      if (thread !== from || cost > roomCost) continue;
      roomCost -= cost;
      hasMoved = true;
      this.move(connection, to);
    }
    return hasMoved;
  }
}

function densityOf({ commandsPerSecond, flows }: Load<unknown>): number {
  return commandsPerSecond / costOf(flows);
}
