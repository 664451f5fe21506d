import { Gauge } from '../../connection/gauges.ts';
import { type Client, ClientFlag, Hold } from '../../core/clients/client.ts';
import type { Core } from '../../core/core.ts';

const REVIEW_MS = 250;
/** These are expected to be silent. */
const LISTENERS = ClientFlag.Subscriber | ClientFlag.Monitor | ClientFlag.Replica | ClientFlag.Master | ClientFlag.Node;

/** Closes connections that have been idle for `timeout` seconds. A slow upload or download is not idleness. */
export function attachIdleTimeout({ clients, clock, config, cron, log }: Core): void {
  const timeoutSeconds = config.setting('timeout');
  const lastTraffic = new WeakMap<Client, number>();

  function isActive(client: Client): boolean {
    const trafficBytes = client.gauge(Gauge.InputBytes) + client.gauge(Gauge.OutputBytes);
    const hasTraffic = trafficBytes !== (lastTraffic.get(client) ?? trafficBytes);
    lastTraffic.set(client, trafficBytes);
    return hasTraffic || (client.holds & ~Hold.Output) !== Hold.None;
  }

  cron.every(REVIEW_MS, () => {
    if (timeoutSeconds.value === 0) return;
    for (const client of clients.byId.values()) {
      if (client.flags & LISTENERS) continue;
      if (isActive(client)) {
        client.lastActiveMs = clock.nowMs;
      } else if (clock.nowMs - client.lastActiveMs > timeoutSeconds.value * 1000) {
        log.verbose(`Closing idle client id=${client.id} addr=${client.address}`);
        clients.abort(client);
      }
    }
  });
}
