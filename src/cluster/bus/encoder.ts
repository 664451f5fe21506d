import { alignUp } from '../../bytes/region.ts';
import {
  type AddressLayout,
  BAN,
  EXTENSION,
  EXTENSION_ALIGNMENT,
  ExtensionType,
  HEADER,
  Option,
  PUBLICATION,
  RUMOR,
  SIGNATURE,
  UPDATE,
  VERSION,
} from './layout.ts';
import {
  type Address,
  type Ban,
  type Body,
  type Header,
  type Heartbeat,
  ID_LENGTH,
  isHeartbeat,
  type Message,
  MessageType,
} from './message.ts';

/** The content is latin1. */
type Extension = readonly [ExtensionType, string];

function banContent({ id, leftSeconds }: Ban): string {
  const content = Buffer.alloc(BAN.end);
  content.write(id, BAN.id, 'latin1');
  content.writeBigUInt64BE(BigInt(leftSeconds), BAN.leftSeconds);
  return content.toString('latin1');
}

function extensionsOf({ profile, bans, secret }: Heartbeat): Extension[] {
  const extensions = bans.map((ban): Extension => [ExtensionType.Ban, banContent(ban)]);
  if (profile?.hostname) extensions.push([ExtensionType.Hostname, `${profile.hostname}\0`]);
  if (profile?.humanName) extensions.push([ExtensionType.HumanName, `${profile.humanName}\0`]);
  if (profile) extensions.push([ExtensionType.ShardId, profile.shardId]);
  if (secret) extensions.push([ExtensionType.Secret, secret]);
  return extensions;
}

function extensionBytes(content: string): number {
  return EXTENSION.content + alignUp(content.length, EXTENSION_ALIGNMENT);
}

export function packetBytesOf(body: Body): number {
  if (isHeartbeat(body)) {
    const rumorsEnd = HEADER.end + body.rumors.length * RUMOR.end;
    return extensionsOf(body).reduce((end, [, content]) => end + extensionBytes(content), rumorsEnd);
  }
  if ('channel' in body) return HEADER.end + PUBLICATION.channel + body.channel.length + body.payload.length;
  if (body.type === MessageType.Update) return HEADER.end + UPDATE.end;
  return body.type === MessageType.Fail ? HEADER.end + ID_LENGTH : HEADER.end;
}

function writeAddress(packet: Buffer, at: number, layout: AddressLayout, address: Address): void {
  packet.write(address.ip, at + layout.ip, 'latin1');
  packet.writeUInt16BE(address.port, at + layout.port);
  packet.writeUInt16BE(address.otherPort, at + layout.otherPort);
  packet.writeUInt16BE(address.busPort, at + layout.busPort);
}

function writeHeader(packet: Buffer, type: MessageType, header: Header): void {
  packet.write(SIGNATURE, 'latin1');
  packet.writeUInt32BE(packet.length, HEADER.length);
  packet.writeUInt16BE(VERSION, HEADER.version);
  packet.writeUInt16BE(type, HEADER.type);
  packet.writeBigUInt64BE(BigInt(header.currentEpoch), HEADER.currentEpoch);
  packet.writeBigUInt64BE(BigInt(header.configEpoch), HEADER.configEpoch);
  packet.writeBigInt64BE(BigInt(header.offset), HEADER.offset);
  packet.write(header.senderId, HEADER.senderId, 'latin1');
  packet.write(header.masterId ?? '', HEADER.masterId, 'latin1');
  writeAddress(packet, 0, HEADER, header.address);
  packet.writeUInt16BE(header.flags, HEADER.flags);
  packet[HEADER.isClusterDown] = Number(!header.isClusterUp);
  packet[HEADER.options] = header.isPaused ? Option.Paused : 0;
}

function writeHeartbeat(packet: Buffer, heartbeat: Heartbeat): void {
  const extensions = extensionsOf(heartbeat);
  packet.set(heartbeat.slots.bitmap, HEADER.slots);
  packet.writeUInt16BE(heartbeat.rumors.length, HEADER.rumorCount);
  packet.writeUInt16BE(extensions.length, HEADER.extensionCount);
  packet[HEADER.options] |= Option.Extensions;
  packet[HEADER.takesSecret] = Number(heartbeat.secret !== undefined);
  let at = HEADER.end;
  for (const rumor of heartbeat.rumors) {
    packet.write(rumor.id, at + RUMOR.id, 'latin1');
    packet.writeUInt32BE(rumor.pingSentSeconds, at + RUMOR.pingSent);
    packet.writeUInt32BE(rumor.pongSeconds, at + RUMOR.pong);
    packet.writeUInt16BE(rumor.flags, at + RUMOR.flags);
    writeAddress(packet, at, RUMOR, rumor.address);
    at += RUMOR.end;
  }
  for (const [type, content] of extensions) {
    packet.writeUInt32BE(extensionBytes(content), at + EXTENSION.length);
    packet.writeUInt16BE(type, at + EXTENSION.type);
    packet.write(content, at + EXTENSION.content, 'latin1');
    at += extensionBytes(content);
  }
}

export function encode({ header, body }: Message): Buffer {
  const packet = Buffer.allocUnsafe(packetBytesOf(body)).fill(0);
  writeHeader(packet, body.type, header);
  if (isHeartbeat(body)) {
    writeHeartbeat(packet, body);
  } else if ('channel' in body) {
    packet.writeUInt32BE(body.channel.length, HEADER.end + PUBLICATION.channelLength);
    packet.writeUInt32BE(body.payload.length, HEADER.end + PUBLICATION.payloadLength);
    packet.set(body.channel, HEADER.end + PUBLICATION.channel);
    packet.set(body.payload, packet.length - body.payload.length);
  } else if (body.type === MessageType.Update) {
    packet.writeBigUInt64BE(BigInt(body.configEpoch), HEADER.end + UPDATE.configEpoch);
    packet.write(body.nodeId, HEADER.end + UPDATE.nodeId, 'latin1');
    packet.set(body.slots.bitmap, HEADER.end + UPDATE.slots);
  } else if (body.type === MessageType.VoteRequest) {
    packet.set(body.slots.bitmap, HEADER.slots);
    if (body.isForced) packet[HEADER.options] |= Option.Forced;
  } else if (body.type === MessageType.Fail) {
    packet.write(body.nodeId, HEADER.end, 'latin1');
  }
  return packet;
}
