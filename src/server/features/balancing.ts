import { randomInt } from 'node:crypto';
import type { Core } from '../../core/core.ts';
export function attachBalancing(core: Core): void {
  const { clients, config, loop } = core;
  if (config.get('io-threads') === 1) return;
  let timer: NodeJS.Timeout | undefined;
  const shuffle = (): void => {
    for (const client of clients.byId.values()) loop.mover.move(client, randomInt(loop.ports.length));
    loop.requestTurn();
  };
  config.follow(['io-shuffle-interval'], () => {
    const intervalMs = config.get('io-shuffle-interval');
    clearInterval(timer);
    if (intervalMs > 0) timer = setInterval(shuffle, intervalMs);
  });
}
