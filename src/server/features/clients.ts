import { describeClient } from '../../core/clients/description.ts';
import { Transactions } from '../../core/clients/transactions.ts';
import { clientCommands } from '../../core/commands/client.ts';
import { clientListCommands } from '../../core/commands/client-list.ts';
import { connectionCommands } from '../../core/commands/connection.ts';
import { transactionCommands } from '../../core/commands/transactions.ts';
import type { Core } from '../../core/core.ts';

export function attachClients(core: Core): void {
  const transactions = new Transactions(core);
  const parts = { ...core, watches: transactions.watches };
  core.commands.add(
    connectionCommands(core),
    transactionCommands(transactions),
    clientCommands,
    clientListCommands(core, (client, args) => describeClient(parts, client, args)),
  );
}
