/** Reads packets. Whatever comes out is safe to act on, to send on, and to write into nodes.conf. */

import { HOSTNAME, HUMAN_NAME } from '../../config/directives/cluster.ts';
import {
  type AddressLayout,
  BAN,
  EXTENSION,
  EXTENSION_ALIGNMENT,
  ExtensionType,
  HEADER,
  IP_BYTES,
  Option,
  PUBLICATION,
  RUMOR,
  SECRET_BYTES,
  UPDATE,
  VERSION,
} from './layout.ts';
import {
  type Address,
  type Ban,
  type Body,
  type Header,
  type Heartbeat,
  HOST,
  ID_LENGTH,
  type Message,
  MessageType,
  NODE_ID,
  type Publication,
  type Rumor,
} from './message.ts';
import { BITMAP_BYTES, SlotSet } from './slot-set.ts';

/** Epochs count elections, so real ones stay far below this. It leaves them room to grow as exact numbers. */
export const MAX_EPOCH = 2 ** 52;
const MAX_BAN_SECONDS = 2 ** 31;
const MAX_NAME_BYTES = 256;

export class MalformedPacket extends Error {}

export function expect(isTrue: boolean, fault: string): void {
  if (!isTrue) throw new MalformedPacket(fault);
}

/** Up to the first NUL. */
function readText(packet: Buffer, at: number, maxBytes: number): string {
  let end = at;
  while (end < at + maxBytes && end < packet.length && packet[end] !== 0) end++;
  return packet.toString('latin1', at, end);
}

function readId(packet: Buffer, at: number): string {
  const id = packet.toString('latin1', at, at + ID_LENGTH);
  expect(NODE_ID.test(id), 'an invalid node id');
  return id;
}

/** A name is only a label, so one that could not be saved is passed over. */
function readName(content: Buffer, pattern: RegExp): string {
  const name = readText(content, 0, MAX_NAME_BYTES);
  return pattern.test(name) ? name : '';
}

function readEpoch(packet: Buffer, at: number): number {
  const epoch = Number(packet.readBigUInt64BE(at));
  expect(epoch <= MAX_EPOCH, 'an epoch out of range');
  return epoch;
}

function readAddress(packet: Buffer, at: number, layout: AddressLayout): Address {
  const ip = readText(packet, at + layout.ip, IP_BYTES - 1);
  expect(HOST.test(ip), 'an invalid address');
  return {
    ip,
    port: packet.readUInt16BE(at + layout.port),
    otherPort: packet.readUInt16BE(at + layout.otherPort),
    busPort: packet.readUInt16BE(at + layout.busPort),
  };
}

function readSlots(packet: Buffer, at: number): SlotSet {
  return new SlotSet(packet.subarray(at, at + BITMAP_BYTES));
}

function readHeader(packet: Buffer): Header {
  const offset = Number(packet.readBigInt64BE(HEADER.offset));
  expect(Number.isSafeInteger(offset), 'an offset out of range');
  return {
    senderId: readId(packet, HEADER.senderId),
    address: readAddress(packet, 0, HEADER),
    flags: packet.readUInt16BE(HEADER.flags),
    masterId: packet[HEADER.masterId] === 0 ? undefined : readId(packet, HEADER.masterId),
    currentEpoch: readEpoch(packet, HEADER.currentEpoch),
    configEpoch: readEpoch(packet, HEADER.configEpoch),
    offset,
    isClusterUp: packet[HEADER.isClusterDown] === 0,
    isPaused: (packet[HEADER.options] & Option.Paused) !== 0,
  };
}

function readRumor(packet: Buffer, at: number): Rumor {
  return {
    id: readId(packet, at + RUMOR.id),
    address: readAddress(packet, at, RUMOR),
    flags: packet.readUInt16BE(at + RUMOR.flags),
    pingSentSeconds: packet.readUInt32BE(at + RUMOR.pingSent),
    pongSeconds: packet.readUInt32BE(at + RUMOR.pong),
  };
}

function readBan(content: Buffer): Ban {
  expect(content.length >= BAN.end, 'a short extension');
  const leftSeconds = Math.min(Number(content.readBigUInt64BE(BAN.leftSeconds)), MAX_BAN_SECONDS);
  return { id: readId(content, BAN.id), leftSeconds };
}

/** The type and content of each extension. They must fill the rest of the packet. */
function* extensionsFrom(packet: Buffer, start: number): Generator<[ExtensionType, Buffer]> {
  const count = packet[HEADER.options] & Option.Extensions ? packet.readUInt16BE(HEADER.extensionCount) : 0;
  let at = start;
  for (let index = 0; index < count; index++) {
    expect(at + EXTENSION.content <= packet.length, 'a missing extension');
    const length = packet.readUInt32BE(at + EXTENSION.length);
    expect(length > 0 && length % EXTENSION_ALIGNMENT === 0, 'an extension of the wrong length');
    yield [packet.readUInt16BE(at + EXTENSION.type), packet.subarray(at + EXTENSION.content, at + length)];
    at += length;
  }
  expectEnd(packet, at);
}

function expectEnd(packet: Buffer, end: number): void {
  expect(packet.length === end, 'the wrong length');
}

/** Later versions of Redis have more kinds of extension, which are skipped. */
function readHeartbeat(packet: Buffer, type: Heartbeat['type']): Heartbeat {
  const rumorsEnd = HEADER.end + packet.readUInt16BE(HEADER.rumorCount) * RUMOR.end;
  expect(rumorsEnd <= packet.length, 'missing gossip');
  const rumors: Rumor[] = [];
  for (let at = HEADER.end; at < rumorsEnd; at += RUMOR.end) rumors.push(readRumor(packet, at));
  const bans: Ban[] = [];
  const profile = { shardId: '', hostname: '', humanName: '' };
  let secret = packet[HEADER.takesSecret] === 1 ? '' : undefined;
  for (const [kind, content] of extensionsFrom(packet, rumorsEnd)) {
    if (kind === ExtensionType.Ban) bans.push(readBan(content));
    else if (kind === ExtensionType.ShardId) profile.shardId = readId(content, 0);
    else if (kind === ExtensionType.Hostname) profile.hostname = readName(content, HOSTNAME);
    else if (kind === ExtensionType.HumanName) profile.humanName = readName(content, HUMAN_NAME);
    else if (kind === ExtensionType.Secret && content.length === SECRET_BYTES) secret = content.toString('latin1');
  }
  return {
    type,
    slots: readSlots(packet, HEADER.slots),
    rumors,
    profile: profile.shardId ? profile : undefined,
    bans,
    secret,
  };
}

function readPublication(packet: Buffer, type: Publication['type']): Publication {
  const start = HEADER.end + PUBLICATION.channel;
  expect(start <= packet.length, 'a missing message');
  const channelEnd = start + packet.readUInt32BE(HEADER.end + PUBLICATION.channelLength);
  expectEnd(packet, channelEnd + packet.readUInt32BE(HEADER.end + PUBLICATION.payloadLength));
  return { type, channel: packet.subarray(start, channelEnd), payload: packet.subarray(channelEnd) };
}

function readBody(packet: Buffer, type: MessageType): Body {
  switch (type) {
    case MessageType.Ping:
    case MessageType.Pong:
    case MessageType.Meet:
      return readHeartbeat(packet, type);
    case MessageType.Publish:
    case MessageType.ShardPublish:
      return readPublication(packet, type);
    case MessageType.Fail:
      expectEnd(packet, HEADER.end + ID_LENGTH);
      return { type, nodeId: readId(packet, HEADER.end) };
    case MessageType.Update:
      expectEnd(packet, HEADER.end + UPDATE.end);
      return {
        type,
        nodeId: readId(packet, HEADER.end + UPDATE.nodeId),
        configEpoch: readEpoch(packet, HEADER.end + UPDATE.configEpoch),
        slots: readSlots(packet, HEADER.end + UPDATE.slots),
      };
    case MessageType.VoteRequest:
      expectEnd(packet, HEADER.end);
      return { type, slots: readSlots(packet, HEADER.slots), isForced: (packet[HEADER.options] & Option.Forced) !== 0 };
    default:
      expectEnd(packet, HEADER.end);
      return { type };
  }
}

/** Takes a whole packet, at least a header long. Undefined stands for a type of no concern here, such as a module's. */
export function decode(packet: Buffer): Message | undefined {
  expect(packet.readUInt16BE(HEADER.version) === VERSION, 'an unknown version');
  const type = packet.readUInt16BE(HEADER.type);
  return type in MessageType ? { header: readHeader(packet), body: readBody(packet, type) } : undefined;
}
