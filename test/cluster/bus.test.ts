import { Socket } from 'node:net';
import { expect, test } from 'vitest';
import { decode, MalformedPacket } from '../../src/cluster/bus/decoder.ts';
import { encode } from '../../src/cluster/bus/encoder.ts';
import { HEADER } from '../../src/cluster/bus/layout.ts';
import { MessageType, NodeFlag } from '../../src/cluster/bus/message.ts';
import { PacketReader } from '../../src/cluster/bus/packet-reader.ts';
import { SlotSet } from '../../src/cluster/bus/slot-set.ts';
import { SocketNetwork } from '../../src/cluster/bus/socket-network.ts';
import { Config } from '../../src/config/config.ts';
import { Random } from '../../src/numbers/random.ts';
import { World } from './simulation/world.ts';

const address = { ip: '2001:db8::1', port: 6379, otherPort: 6380, busPort: 16379 };
const slots = SlotSet.EMPTY.with([0, 7, 8, 5000, 16383]);

/** One message of each type. */
function messagesBetween(senderId, otherId) {
  const header = {
    senderId,
    address,
    flags: NodeFlag.Replica,
    masterId: otherId,
    currentEpoch: 2 ** 40,
    configEpoch: 7,
    offset: 2 ** 33,
    isClusterUp: true,
    isPaused: true,
  };
  const rumors = [{ id: otherId, address, flags: NodeFlag.Suspected, pingSentSeconds: 1, pongSeconds: 2 }];
  const profile = { shardId: otherId, hostname: 'db-1.example', humanName: 'eight-ch' };
  return [
    { type: MessageType.Ping, slots, rumors, profile, bans: [{ id: 'c'.repeat(40), leftSeconds: 60 }] },
    { type: MessageType.Pong, slots, rumors: [], profile: undefined, bans: [] },
    { type: MessageType.Meet, slots: SlotSet.EMPTY, rumors, profile: { ...profile, hostname: '' }, bans: [] },
    { type: MessageType.Fail, nodeId: otherId },
    { type: MessageType.Publish, channel: Buffer.from('a\0'), payload: Buffer.from([255, 0, 13]) },
    { type: MessageType.ShardPublish, channel: Buffer.alloc(0), payload: Buffer.alloc(0) },
    { type: MessageType.VoteRequest, slots, isForced: true },
    { type: MessageType.Vote },
    { type: MessageType.PauseRequest },
    { type: MessageType.Update, nodeId: otherId, configEpoch: 9, slots },
  ].map((body) => ({ header, body }));
}

const MESSAGES = messagesBetween('a'.repeat(40), 'b'.repeat(40));

function damage(packet, random) {
  // Most of a packet is its bitmap, in which any byte is valid.
  const [start, end] = random.below(2) ? [0, HEADER.slots] : [HEADER.masterId, packet.length];
  packet[start + random.below(end - start)] = [0, 1, 0x61, 0xff, random.below(256)][random.below(5)];
  if (random.below(4) > 0) return packet;
  const resized = Buffer.concat([packet], packet.length + random.below(128) - 64);
  resized.writeUInt32BE(resized.length, HEADER.length);
  return resized;
}

function readDamaged(message, random) {
  try {
    return [...new PacketReader().read(damage(encode(message), random))];
  } catch (error) {
    if (error instanceof MalformedPacket) return undefined;
    throw error;
  }
}

test('messages come out as they went in, however the stream is cut', () => {
  const stream = Buffer.concat(MESSAGES.map(encode));
  for (const size of [1, 13, 2256, 5000, stream.length]) {
    const reader = new PacketReader();
    const read = [];
    for (let at = 0; at < stream.length; at += size) read.push(...reader.read(stream.subarray(at, at + size)));
    expect(read).toEqual(MESSAGES);
    expect(reader.heldBytes).toBe(0);
  }
});

test('a set of slots has the bits of the bus, and is written in ranges', () => {
  const fewer = SlotSet.EMPTY.with([0, 7, 8, 5000, 16383]);
  const more = fewer.with([9, 10, 16382]).without([0, 1]);
  expect([...more.bitmap.subarray(0, 2)]).toEqual([0b1000_0000, 0b0000_0111]);
  expect([more.list(fewer), more.has(9), more.has(11)]).toEqual([[9, 10, 16382], true, false]);
  expect([more.text, fewer.text, more.equals(fewer)]).toEqual(['7-10 5000 16382-16383', '0 7-8 5000 16383', false]);
});

test("a module's packet is skipped", () => {
  const packet = encode(MESSAGES[3]);
  packet.writeUInt16BE(9, HEADER.type);
  expect([...new PacketReader().read(Buffer.concat([packet, encode(MESSAGES[0])]))]).toEqual([MESSAGES[0]]);
});

test('an absurd length is refused from the first bytes', () => {
  const packet = encode(MESSAGES[0]);
  packet.writeUInt32BE(2 ** 30, HEADER.length);
  expect(() => [...new PacketReader().read(packet.subarray(0, 16))]).toThrow(MalformedPacket);
});

test('a name that would break nodes.conf is passed over', () => {
  const [{ header, body }] = MESSAGES;
  const profile = { ...body.profile, hostname: 'a\nb', humanName: 'two words' };
  expect(decode(encode({ header, body: { ...body, profile } })).body.profile).toMatchObject({
    hostname: '',
    humanName: '',
  });
});

test('a damaged packet is either refused, or is a message that can be sent on', () => {
  const random = new Random(1);
  const outcomes = Array.from({ length: 3000 }, (_, run) => readDamaged(MESSAGES[run % MESSAGES.length], random));
  for (const message of outcomes.flatMap((messages) => messages ?? [])) {
    expect(decode(encode(message)).header.senderId).toBe(message.header.senderId);
  }
  expect(outcomes.filter((messages) => messages === undefined).length).toBeGreaterThan(500);
});

test('whatever a member is told, it goes on running and can read its own file', () => {
  const world = new World(1);
  const [victim, ...others] = world.boot(2, 2);
  const ids = [victim, ...others].map(({ myself }) => myself.id);
  for (const machine of others) machine.crash();
  const deadEnd = { localIp: 'here', remoteIp: 'there', backlogBytes: 0, send: (all) => all.map(encode), close() {} };
  victim.member.environment.network.connect = () => deadEnd;
  for (let run = 0; run < 400; run++) {
    const { header, body } = world.pick(messagesBetween(world.pick(ids), world.pick(ids)));
    const varied = { ...header, configEpoch: run, masterId: world.pick([undefined, header.masterId]) };
    let listener;
    victim.member.links.accept((given) => {
      listener = given;
      return deadEnd;
    });
    for (const message of readDamaged({ header: varied, body }, world.random) ?? []) listener.received(message);
    victim.member.tick();
    victim.member.settle();
  }
  const { currentEpoch } = victim.member.view;
  victim.crash();
  world.wires.connect = () => deadEnd;
  victim.start();
  expect([victim.myself.id, victim.member.view.currentEpoch]).toEqual([ids[0], currentEpoch]);
});

test.each([
  ['127.0.0.1', true, true],
  ['192.0.2.1', true, false],
  ['192.0.2.1', false, true],
])('a made-up connection from %s, with protected mode %s, is let onto the bus: %s', (value, isProtected, isTaken) => {
  const surroundings = { log: { warning() {} }, isProtected: () => isProtected, handle: (event) => event() };
  const socket = Object.defineProperty(new Socket(), 'remoteAddress', { value });
  const offers = [];
  new SocketNetwork(new Config([]), surroundings).admit(socket, (adopt) => offers.push(adopt));
  expect([offers.length === 1, socket.destroyed]).toEqual([isTaken, !isTaken]);
  socket.destroy();
});
