import { randomInt } from 'node:crypto';
import { BY_LOAD } from '../../config/directives/network.ts';
import { LEAST_MOVES_UNDER_WAY } from '../../connection/contract.ts';
import type { Client } from '../../core/clients/client.ts';
import type { Core } from '../../core/core.ts';
import { Balancer } from '../../core/execution/balancer.ts';
import { LoadMeter } from '../load-meter.ts';

const PERIOD_MS = 100;
/** A move takes a few turns, which are long where clients are many. A pipe holds about twice this many descriptors. */
const MOST_MOVES_UNDER_WAY = 128;

/** For a server whose connections can pass between threads. */
export function attachBalancing(core: Core): void {
  const { clients, config, cron, loop } = core;
  if (config.get('io-threads') === 1) return;
  attachShuffling(core);
  if (config.get('io-core-clients') !== BY_LOAD) return;
  const meter = new LoadMeter(core);
  const balancer = new Balancer<Client>((client, thread) => loop.mover.move(client, thread));
  cron.every(PERIOD_MS, () => {
    const load = meter.endPeriod();
    const roomCount = Math.max(config.get('maxclients') - clients.byId.size, 0);
    loop.mover.maxUnderWay = Math.min(LEAST_MOVES_UNDER_WAY + roomCount / 8, MOST_MOVES_UNDER_WAY);
    if (load && !loop.mover.hasWaiting) balancer.review(load);
  });
}

function attachShuffling({ clients, config, loop }: Core): void {
  let timer: NodeJS.Timeout | undefined;
  const shuffle = (): void => {
    for (const client of clients.byId.values()) loop.mover.move(client, randomInt(loop.endpoints.length));
    loop.requestTurn();
  };
  config.follow(['io-shuffle-interval'], () => {
    const intervalMs = config.get('io-shuffle-interval');
    clearInterval(timer);
    if (intervalMs > 0) timer = setInterval(shuffle, intervalMs);
  });
}
