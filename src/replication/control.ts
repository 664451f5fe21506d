import type { Hook } from '../core/common/hook.ts';

export interface Address {
  readonly host: string;
  readonly port: number;
}

/** As ROLE names them. `connect` waits for the next attempt, and only `connected` is in sync. */
export type LinkState = 'none' | 'connect' | 'connecting' | 'handshake' | 'sync' | 'connected';

/** What other features, such as the cluster, can see and do of replication. */
export interface ReplicationControl {
  /** Whom this server follows. Undefined on a master. */
  readonly master: Address | undefined;
  /** How much of the stream a master has produced, or a replica has applied. */
  readonly offset: number;
  /** `none` on a master. */
  readonly linkState: LinkState;
  /** For how long the link has been out of sync: 0 while it is in sync, and infinite if it never was. */
  readonly linkDownMs: number;
  /** While the link is in sync, how long ago the master last sent anything. */
  readonly masterSilenceMs: number;
  /** How many replicas are attached to this server. */
  readonly replicaCount: number;
  /** The server has become a master, or follows another master than before. */
  readonly roleChanged: Hook;
  /** A master's snapshot has been loaded; with its aux fields. */
  readonly snapshotLoaded: Hook<ReadonlyMap<string, string>>;
  /** Whether every replica that is online has acknowledged this offset. */
  haveReplicasReached(offset: number): boolean;
  askForAcknowledgements(): void;
  /** Becomes a replica. Does nothing if that is its master already. */
  follow(master: Address): void;
  /** Becomes a master, and keeps its data. Does nothing on a master. */
  promote(): void;
  /** Sends replicas a PING after the current command, so that they hear from their master without delay. */
  pingReplicas(): void;
}
