/** The commands by which a client tells a node how to route it. */
import { type Client, ClientFlag } from '../../core/clients/client.ts';
import { Flag } from '../../core/command/command.ts';
import { type ClusterDeclaration, IN_ANY_STATE } from './subcommand.ts';

const PLAIN = { arity: 1, since: '3.0.0', syntax: '', categories: ['connection'] } as const;

/** ASKING holds for the next command, or for the whole of a transaction. To be called after each command. */
export function expireAsking(client: Client | undefined): void {
  if (client && client.flags & ClientFlag.Asking && !client.transaction && client.lastCommand?.name !== 'asking') {
    client.flags &= ~ClientFlag.Asking;
  }
}

export const routingCommands: ClusterDeclaration[] = [
  {
    ...PLAIN,
    name: 'asking',
    flags: Flag.Fast,
    summary: 'Lets the next command use a slot that this node is importing.',
    run({ client, reply }) {
      client.flags |= ClientFlag.Asking;
      reply.ok();
    },
  },
  {
    ...PLAIN,
    name: 'readonly',
    flags: IN_ANY_STATE | Flag.Fast,
    summary: 'Lets this connection read from a replica in a cluster.',
    route({ client, reply }) {
      client.flags |= ClientFlag.ReadOnly;
      reply.ok();
    },
  },
  {
    ...PLAIN,
    name: 'readwrite',
    flags: IN_ANY_STATE | Flag.Fast,
    summary: 'Ends the effect of READONLY.',
    route({ client, reply }) {
      client.flags &= ~ClientFlag.ReadOnly;
      reply.ok();
    },
  },
];
