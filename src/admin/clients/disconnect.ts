import type { Client } from '../../core/clients/client.ts';
import type { Core } from '../../core/core.ts';

/** Ends a connection by the server's decision. The client whose command is running first gets its whole reply. */
export function disconnect({ clients, executor }: Pick<Core, 'clients' | 'executor'>, client: Client): void {
  if (client === executor.currentClient) {
    const close = (): void => {
      executor.afterUnit.remove(close);
      clients.close(client);
    };
    executor.afterUnit.add(close);
  } else if (client.outputBytes > 0) {
    // It may never read that output, and would then never be closed.
    clients.abort(client);
  } else {
    clients.close(client);
  }
}
