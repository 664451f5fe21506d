import { type Address, NodeFlag } from '../bus/message.ts';
import type { Connection } from '../bus/network.ts';
import { SlotSet } from '../bus/slot-set.ts';

export const NO_ADDRESS: Address = { ip: '', port: 0, otherPort: 0, busPort: 0 };
export const BUS_PORT_OFFSET = 10000;
export const MAX_PORT = 65535;

/** Two nodes have two links. Each pings on the one that it opened, and answers on the other. */
export interface Link {
  readonly connection: Connection;
  readonly isInbound: boolean;
  readonly createdMs: number;
  isOpen: boolean;
  /** For an inbound link, undefined until a known node has spoken on it. */
  node: ClusterNode | undefined;
}

/** What this node knows of one node, which may be itself. Times are Unix milliseconds, and 0 is never. */
export class ClusterNode {
  address = NO_ADDRESS;
  hostname = '';
  humanName = '';
  /** Of two claims to a slot, that of the node with the higher one holds. */
  configEpoch = 0;
  /** A replica's master, if that is known. */
  master: ClusterNode | undefined = undefined;
  replicas: readonly ClusterNode[] = [];
  slots = SlotSet.EMPTY;
  slotCount = 0;
  /** The slots that its latest heartbeat claimed, whether or not the claim holds. None for a replica of this node. */
  statedSlots = SlotSet.EMPTY;
  offset = 0;
  /** The latest that it has stated, as in a Heartbeat. */
  secret: string | undefined = undefined;
  outbound: Link | undefined = undefined;
  inbound: Link | undefined = undefined;
  /** When the oldest ping that it has not answered was sent. */
  pingSentMs = 0;
  /** When it last answered a ping, of this node or of another. */
  pongMs = 0;
  heardMs = 0;
  failedMs = 0;

  constructor(
    public id: string,
    public shardId: string,
    public flags: NodeFlag,
    readonly createdMs: number,
  ) {}

  get isMaster(): boolean {
    return this.has(NodeFlag.Master);
  }

  get isReplica(): boolean {
    return this.has(NodeFlag.Replica);
  }

  /** Only the masters of slots count toward a majority. */
  get isVoter(): boolean {
    return this.isMaster && this.slotCount > 0;
  }

  get isFailed(): boolean {
    return this.has(NodeFlag.Failed);
  }

  get isReachable(): boolean {
    return !this.has(NodeFlag.Suspected | NodeFlag.Failed);
  }

  get isConnected(): boolean {
    return this.outbound?.isOpen === true;
  }

  /** The node whose slots and epoch it goes by: its master, or itself. */
  get leader(): ClusterNode {
    return this.master ?? this;
  }

  /** Whether it has any of these flags. */
  has(flags: NodeFlag): boolean {
    return (this.flags & flags) !== 0;
  }

  setFlag(flag: NodeFlag, isOn: boolean): void {
    this.flags = isOn ? this.flags | flag : this.flags & ~flag;
  }

  /** As the log names it. */
  toString(): string {
    return `${this.id} (${this.humanName})`;
  }
}

export function isSameAddress(a: Address, b: Address): boolean {
  return a.ip === b.ip && a.port === b.port && a.otherPort === b.otherPort && a.busPort === b.busPort;
}
