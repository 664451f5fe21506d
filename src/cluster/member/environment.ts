import type { Config } from '../../config/config.ts';
import type { Log } from '../../log/log.ts';
import type { Random } from '../../numbers/random.ts';
import type { Address, Publication } from '../bus/message.ts';
import type { Network } from '../bus/network.ts';

/** The server that a member of the cluster speaks for. */
export interface Host {
  /** What it announces. `ip` is empty unless one is configured. */
  readonly address: Address;
  /** Whether the bus uses TLS, which decides what the two ports of an Address are. */
  readonly isBusSecure: boolean;
  /** How much of its shard's writes it has. */
  readonly offset: number;
  /** Whether its data is being replaced, and so may be incomplete. */
  readonly isLoading: boolean;
  /** Whether, as a replica, it is receiving its master's writes. */
  readonly isInSync: boolean;
  /** How much longer than usual its master has been silent; infinite if it has never been in sync with it. */
  readonly dataAgeMs: number;
  isFollowing(master: Address): boolean;
  follow(master: Address): void;
  promote(): void;
  /** Deletes the keys of slots that have gone to another master. */
  dropKeys(slots: readonly number[]): void;
  pauseWrites(untilMs: number): void;
  resumeWrites(): void;
  deliver(publication: Publication): void;
  /** Slots, roles or the cluster's health may have changed. */
  viewChanged(): void;
}

/** The text of nodes.conf. */
export interface Storage {
  /** Empty for a new node. */
  load(): string;
  /** Returns once the text would survive a loss of power. */
  save(text: string): void;
  /** Far quicker. The text survives the end of the process; after a loss of power, `load` may give that of `save`. */
  saveRecent(text: string): void;
}

/** All that a member knows of the world, so that a simulation can stand in for it. */
export interface Environment {
  readonly clock: { readonly nowMs: number };
  readonly random: Random;
  /** 40 hexadecimal digits that no other node has. */
  readonly newId: () => string;
  readonly config: Config;
  readonly log: Pick<Log, 'verbose' | 'notice' | 'warning'>;
  readonly network: Network;
  readonly storage: Storage;
  readonly host: Host;
}
