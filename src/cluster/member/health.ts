import { SLOT_COUNT } from '../../bytes/hash-slot.ts';
import type { Environment } from './environment.ts';
import type { ClusterView } from './view.ts';

const RESTART_DELAY_MS = 2000;
const MIN_REJOIN_DELAY_MS = 500;
const MAX_REJOIN_DELAY_MS = 5000;

/**
 * Whether this node serves keys. It stops when it cannot reach most masters, since they may be replacing it. After that,
 * and after a restart, a master waits a little to hear whether they have, so as not to take writes that would be lost.
 */
export class Health {
  isUp = false;
  private waitsUntilMs = 0;

  constructor(
    private readonly environment: Pick<Environment, 'clock' | 'config' | 'log'>,
    private readonly view: ClusterView,
  ) {}

  noteRestart(): void {
    this.waitsUntilMs = this.environment.clock.nowMs + RESTART_DELAY_MS;
  }

  /** Returns whether `isUp` has changed. */
  review(): boolean {
    const { clock, config, log } = this.environment;
    const { voters, slots, myself } = this.view;
    const hasMajority = voters.filter((node) => node.isReachable).length > voters.length / 2;
    if (!hasMajority && voters.length > 0) {
      const delayMs = Math.min(Math.max(config.get('cluster-node-timeout'), MIN_REJOIN_DELAY_MS), MAX_REJOIN_DELAY_MS);
      this.waitsUntilMs = Math.max(this.waitsUntilMs, clock.nowMs + delayMs);
    }
    const isCovered = slots.assignedCount === SLOT_COUNT && !voters.some((node) => node.isFailed);
    const isUp = hasMajority && (isCovered || !config.get('cluster-require-full-coverage'));
    if (isUp === this.isUp || (isUp && myself.isMaster && clock.nowMs < this.waitsUntilMs)) return false;
    this.isUp = isUp;
    if (isUp) log.notice('Cluster state changed: ok');
    else log.warning('Cluster state changed: fail');
    return true;
  }
}
