/**
 * The bytes of a packet on Redis Cluster's bus. Integers are big-endian, and text is padded with NULs.
 *
 *     packet:      header │ body
 *     heartbeat:   rumor × count │ extension × extension count
 *     extension:   length │ type │ 2 spare │ content, padded to 8 bytes
 *     fail:        node id
 *     publication: channel length │ payload length │ channel │ payload
 *     update:      config epoch │ node id │ slots
 *
 * Slots are the bitmap of a SlotSet.
 */
import { ID_LENGTH } from './message.ts';
import { BITMAP_BYTES } from './slot-set.ts';

export const SIGNATURE = 'RCmb';
export const VERSION = 1;
export const IP_BYTES = 46;
export const SECRET_BYTES = 40;
/** The most that a published message may come to. */
export const MAX_PACKET_BYTES = 2 ** 31 - 1;

export const HEADER = {
  length: 4,
  version: 8,
  port: 10,
  type: 12,
  rumorCount: 14,
  currentEpoch: 16,
  configEpoch: 24,
  offset: 32,
  senderId: 40,
  slots: 80,
  masterId: 2128,
  ip: 2168,
  extensionCount: 2214,
  otherPort: 2246,
  busPort: 2248,
  flags: 2250,
  isClusterDown: 2252,
  options: 2253,
  /** A byte that Redis and Valkey leave at 0 and never read. */
  takesSecret: 2255,
  end: 2256,
};

export enum Option {
  Paused = 1 << 0,
  Forced = 1 << 1,
  /** Also says that the sender can read extensions. */
  Extensions = 1 << 2,
}

export const RUMOR = {
  id: 0,
  pingSent: 40,
  pong: 44,
  ip: 48,
  port: 94,
  busPort: 96,
  flags: 98,
  otherPort: 100,
  end: 104,
};

/** Where the header and a rumor each keep the parts of an address. */
export type AddressLayout = Readonly<Record<'ip' | 'port' | 'otherPort' | 'busPort', number>>;

export const EXTENSION = { length: 0, type: 4, content: 8 };
export const EXTENSION_ALIGNMENT = 8;

export enum ExtensionType {
  Hostname,
  HumanName,
  Ban,
  ShardId,
  /** In Valkey, an IPv4 address, which is shorter. */
  Secret,
}

export const BAN = { id: 0, leftSeconds: ID_LENGTH, end: ID_LENGTH + 8 };
export const PUBLICATION = { channelLength: 0, payloadLength: 4, channel: 8 };
export const UPDATE = { configEpoch: 0, nodeId: 8, slots: 8 + ID_LENGTH, end: 8 + ID_LENGTH + BITMAP_BYTES };
