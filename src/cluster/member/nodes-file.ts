/**
 * The text of CLUSTER NODES and of nodes.conf: a line for each node, and in the file a last line of epochs.
 *
 *     id ip:port@bus-port[,hostname[,name=value…]] flags master-id ping-sent pong config-epoch link slot…
 *     vars currentEpoch 7 lastVoteEpoch 5
 *
 * A slot is `3`, `3-9`, `[3->-id]` while it migrates to that node, or `[3-<-id]` while it is imported from it.
 */
import { SLOT_COUNT } from '../../bytes/hash-slot.ts';
import { splitLines } from '../../config/config-file.ts';
import { type Address, HOST, NODE_ID, NodeFlag } from '../bus/message.ts';
import { BUS_PORT_OFFSET, type ClusterNode, MAX_PORT } from './node.ts';
import type { ClusterView } from './view.ts';

const FLAGS = new Map([
  ['myself', NodeFlag.Myself],
  ['master', NodeFlag.Master],
  ['slave', NodeFlag.Replica],
  ['fail?', NodeFlag.Suspected],
  ['fail', NodeFlag.Failed],
  ['handshake', NodeFlag.Handshake],
  ['noaddr', NodeFlag.NoAddress],
  ['nofailover', NodeFlag.NoFailover],
]);
const NO_FLAGS = 'noflags';
const FIXED_WORD_COUNT = 8;

export class CorruptNodesFile extends Error {}

function describeSlots({ slots, myself }: ClusterView, node: ClusterNode): string[] {
  const owned = node.slotCount > 0 ? [node.slots.text] : [];
  if (node !== myself) return owned;
  const moves = new Map([...slots.importing].map(([slot, { id }]) => [slot, `[${slot}-<-${id}]`]));
  for (const [slot, { id }] of slots.migrating) moves.set(slot, `[${slot}->-${id}]`);
  return [...owned, ...[...moves].sort(([a], [b]) => a - b).map(([, text]) => text)];
}

/** `extras` follow the bus port. */
export function describeNode(view: ClusterView, node: ClusterNode, port: number, extras: readonly string[]): string {
  const flags = [...FLAGS].filter(([, flag]) => node.has(flag)).map(([name]) => name);
  return [
    node.id,
    [`${node.address.ip}:${port}@${node.address.busPort}`, ...extras].join(','),
    flags.join(',') || NO_FLAGS,
    node.master?.id ?? '-',
    node.pingSentMs,
    node.pongMs,
    node.leader.configEpoch,
    node.isConnected || node === view.myself ? 'connected' : 'disconnected',
    ...describeSlots(view, node),
  ].join(' ');
}

/** The file has the plain port in the address, and the TLS port beside it. */
export function formatNodesFile(view: ClusterView, isBusSecure: boolean): string {
  const lines = view.nodes
    .filter((node) => !node.has(NodeFlag.Handshake))
    .map((node) => {
      const { port, otherPort } = node.address;
      const [tcpPort, tlsPort] = isBusSecure ? [otherPort, port] : [port, otherPort];
      const name = node.humanName ? [`nodename=${node.humanName}`] : [];
      return describeNode(view, node, tcpPort, [
        node.hostname,
        `tls-port=${tlsPort}`,
        ...name,
        `shard-id=${node.shardId}`,
      ]);
    });
  return `${lines.join('\n')}\nvars currentEpoch ${view.currentEpoch} lastVoteEpoch ${view.lastVoteEpoch}\n`;
}

function refuse(fault: string): never {
  throw new CorruptNodesFile(fault);
}

function readNumber(word: string | undefined, what: string, max = Number.MAX_SAFE_INTEGER): number {
  return /^\d+$/.test(word ?? '') && Number(word) <= max ? Number(word) : refuse(`invalid ${what}`);
}

function readId(word: string): string {
  return NODE_ID.test(word) ? word : refuse('invalid node id');
}

function readFlags(word: string): NodeFlag {
  const names = word.toLowerCase().split(',');
  return names.reduce<NodeFlag>(
    (flags, name) => flags | (FLAGS.get(name) ?? (name === NO_FLAGS ? 0 : refuse('unknown flag'))),
    0,
  );
}

/** Before Redis 7.2, the one port in the file was of the kind of the bus. */
function readAddress(endpoint: string, fields: ReadonlyMap<string, string>, isBusSecure: boolean): Address {
  const [, ip, portWord, busPortWord] = /^(.*):(\d+)(?:@(\d+))?$/.exec(endpoint) ?? refuse('invalid address');
  if (!HOST.test(ip)) refuse('invalid address');
  const readPort = (word: string): number => readNumber(word, 'port', MAX_PORT);
  const [kind, otherKind] = isBusSecure ? ['tls-port', 'tcp-port'] : ['tcp-port', 'tls-port'];
  const port = readPort(fields.get(kind) ?? portWord);
  const otherPort = readPort(fields.get(otherKind) ?? (fields.has(kind) ? portWord : '0'));
  return { ip, port, otherPort, busPort: readPort(busPortWord ?? `${port + BUS_PORT_OFFSET}`) };
}

class NodesFileReader {
  hasFoundMyself = false;

  constructor(
    private readonly view: ClusterView,
    private readonly isBusSecure: boolean,
  ) {}

  /** The first pass, so that a line can name a node of a later line. */
  declare(words: readonly string[]): void {
    const { view } = this;
    if (words.length < FIXED_WORD_COUNT) refuse('too few fields');
    const id = readId(words[0]);
    const flags = readFlags(words[2]);
    if (view.find(id) || (flags & NodeFlag.Myself && this.hasFoundMyself)) refuse('a node is listed twice');
    if (flags & NodeFlag.Myself) {
      this.hasFoundMyself = true;
      view.rename(view.myself, id);
    }
    const node = view.find(id) ?? view.add(id, flags);
    node.flags = flags;
    if (node.isFailed) node.failedMs = node.createdMs;
    const [endpoint, hostname = '', ...pairs] = words[1].split(',');
    const fields = new Map(pairs.map((pair) => pair.split('=', 2) as [string, string]));
    node.address = readAddress(endpoint, fields, this.isBusSecure);
    const shardId = readId(fields.get('shard-id') ?? node.shardId);
    view.setProfile(node, { shardId, hostname, humanName: fields.get('nodename') ?? '' });
  }

  relate([id, , , masterId, , , epochWord, , ...slotWords]: readonly string[]): void {
    const { view } = this;
    const node = this.nodeNamed(id);
    const epoch = readNumber(epochWord, 'epoch');
    view.noteEpoch(epoch);
    if (masterId === id) refuse('a node is its own master');
    if (masterId === '-') view.raiseConfigEpoch(node, epoch);
    else view.makeReplica(node, this.nodeNamed(masterId));
    view.assign(
      slotWords.flatMap((word) => this.readSlots(word)),
      node,
    );
  }

  readVariables(words: readonly string[]): void {
    for (let index = 1; index < words.length; index += 2) {
      const name = words[index].toLowerCase();
      if (name === 'currentepoch') this.view.noteEpoch(readNumber(words[index + 1], 'epoch'));
      if (name === 'lastvoteepoch') this.view.lastVoteEpoch = readNumber(words[index + 1], 'epoch');
    }
  }

  private readSlots(word: string): number[] {
    const { slots } = this.view;
    const readSlot = (digits: string): number => readNumber(digits, 'slot', SLOT_COUNT - 1);
    const move = /^\[(\d+)-([<>])-(.*)\]$/.exec(word);
    if (move) {
      (move[2] === '>' ? slots.migrating : slots.importing).set(readSlot(move[1]), this.nodeNamed(move[3]));
      return [];
    }
    const [, first, last = first] = /^(\d+)(?:-(\d+))?$/.exec(word) ?? refuse('invalid slot');
    const [start, end] = [readSlot(first), readSlot(last)];
    return Array.from({ length: end - start + 1 }, (_, offset) => start + offset);
  }

  private nodeNamed(id: string): ClusterNode {
    return this.view.find(readId(id)) ?? this.view.add(id, NodeFlag.NoAddress);
  }
}

/** Fills a new view, and returns whether the text said anything. Throws CorruptNodesFile. */
export function readNodesFile(text: string, view: ClusterView, isBusSecure: boolean): boolean {
  const lines = splitLines(text).map((line) => line.match(/[^ \t\r]+/g) ?? []);
  if (lines.every((words) => words.length === 0)) return false;
  const reader = new NodesFileReader(view, isBusSecure);
  for (const pass of ['declare', 'relate'] as const) {
    for (const [index, words] of lines.entries()) {
      try {
        if (words[0]?.toLowerCase() === 'vars') reader.readVariables(words);
        else if (words.length > 0) reader[pass](words);
      } catch (error) {
        throw error instanceof CorruptNodesFile ? new CorruptNodesFile(`line ${index + 1}: ${error.message}`) : error;
      }
    }
  }
  if (!reader.hasFoundMyself) refuse('no line has the flag "myself"');
  return true;
}
