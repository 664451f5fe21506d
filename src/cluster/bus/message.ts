/** What nodes tell each other. `layout.ts` has the bytes. */
import type { SlotSet } from './slot-set.ts';

export const ID_LENGTH = 40;
export const NODE_ID = /^[a-z0-9]{40}$/;
/** An IP address, a hostname in its place, or nothing. */
export const HOST = /^[\w.:%-]*$/;

/** The values are those on the wire. */
export enum NodeFlag {
  None = 0,
  Master = 1 << 0,
  Replica = 1 << 1,
  /** It has not answered this node in time. */
  Suspected = 1 << 2,
  /** Most masters suspect it. */
  Failed = 1 << 3,
  Myself = 1 << 4,
  /** Only its address is known so far, and its id is made up. */
  Handshake = 1 << 5,
  NoAddress = 1 << 6,
  /** It is greeted with MEET, which makes it accept a stranger. */
  Meet = 1 << 7,
  /** A master that a spare replica should move to, if it is left without any. */
  WantsReplica = 1 << 8,
  NoFailover = 1 << 9,
}

export enum MessageType {
  Ping = 0,
  Pong = 1,
  Meet = 2,
  Fail = 3,
  Publish = 4,
  VoteRequest = 5,
  Vote = 6,
  Update = 7,
  PauseRequest = 8,
  ShardPublish = 10,
}

export interface Address {
  readonly ip: string;
  /** The port for clients that is of the same kind as the bus, TLS or plain. */
  readonly port: number;
  /** The port for clients of the other kind, or 0. */
  readonly otherPort: number;
  readonly busPort: number;
}

/** What every message says of its sender. */
export interface Header {
  readonly senderId: string;
  /** Its `ip` is empty unless the sender announces one. */
  readonly address: Address;
  readonly flags: NodeFlag;
  /** Undefined for a master. */
  readonly masterId: string | undefined;
  readonly currentEpoch: number;
  /** A replica gives that of its master. */
  readonly configEpoch: number;
  readonly offset: number;
  readonly isClusterUp: boolean;
  /** It has stopped writes for a manual failover, so its offset is final. */
  readonly isPaused: boolean;
}

/** What the sender knows of a third node. */
export interface Rumor {
  readonly id: string;
  readonly address: Address;
  readonly flags: NodeFlag;
  readonly pingSentSeconds: number;
  readonly pongSeconds: number;
}

export interface Profile {
  readonly shardId: string;
  readonly hostname: string;
  readonly humanName: string;
}

/** A node that an operator has removed. */
export interface Ban {
  readonly id: string;
  readonly leftSeconds: number;
}

export interface Heartbeat {
  readonly type: MessageType.Ping | MessageType.Pong | MessageType.Meet;
  /** A replica gives those of its master. */
  readonly slots: SlotSet;
  readonly rumors: readonly Rumor[];
  /** Redis leaves it out until it has learned that the receiver can read it. */
  readonly profile: Profile | undefined;
  readonly bans: readonly Ban[];
  /**
   * The cluster's secret. Valkey would take it for an address, so it goes only to a node that has sent one itself, or
   * has sent the empty one that says that it could.
   */
  readonly secret?: string;
}

export interface Publication {
  readonly type: MessageType.Publish | MessageType.ShardPublish;
  readonly channel: Buffer;
  readonly payload: Buffer;
}

export interface VoteRequest {
  readonly type: MessageType.VoteRequest;
  readonly slots: SlotSet;
  /** An operator asked for it, so the master need not have failed. */
  readonly isForced: boolean;
}

/** Tells a node whose view is out of date who serves some slots now. */
export interface Update {
  readonly type: MessageType.Update;
  readonly nodeId: string;
  readonly configEpoch: number;
  readonly slots: SlotSet;
}

export type Body =
  | Heartbeat
  | Publication
  | VoteRequest
  | Update
  | { readonly type: MessageType.Fail; readonly nodeId: string }
  | { readonly type: MessageType.Vote | MessageType.PauseRequest };

export interface Message {
  readonly header: Header;
  readonly body: Body;
}

export function isHeartbeat(body: Body): body is Heartbeat {
  return body.type <= MessageType.Meet;
}
