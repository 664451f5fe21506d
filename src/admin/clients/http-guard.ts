import type { Core } from '../../core/core.ts';

const WARNING_INTERVAL_MS = 60_000;

/**
 * A web page can make a browser send an HTTP request to this port, and the lines of its body would run as commands.
 * Every such request has POST or a Host header before its body, so the connection is dropped there.
 */
export function attachHttpGuard({ clients, clock, executor, log }: Core): void {
  let nextWarningMs = 0;
  executor.unrecognized.add((client, args) => {
    if (!args.is(0, 'post') && !args.is(0, 'host:')) return;
    if (clock.elapsedMs >= nextWarningMs) {
      log.warning(`Possible SECURITY ATTACK detected: ${client.address} sent an HTTP request, and was disconnected.`);
      nextWarningMs = clock.elapsedMs + WARNING_INTERVAL_MS;
    }
    clients.abort(client);
  });
}
