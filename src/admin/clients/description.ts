/** A client as CLIENT LIST shows it. */
import { Gauge } from '../../connection/gauges.ts';
import { type Client, ClientFlag, Hold } from '../../core/clients/client.ts';
import { argumentBytesOf } from '../../core/clients/transaction.ts';
import type { Args } from '../../core/command/args.ts';
import type { Clock } from '../../core/common/clock.ts';
import type { PubSub } from '../../core/execution/pubsub.ts';
import { REPLY_FRAME_BYTES } from '../../protocol/reply-frame.ts';
import type { Tracking } from '../../tracking/tracking.ts';
import type { Watches } from '../../transactions/watches.ts';

export interface DescriptionParts {
  readonly clock: Clock;
  readonly watches: Watches;
  readonly pubsub: PubSub;
  readonly tracking: Tracking;
}

function flagLetters({ watches, tracking }: DescriptionParts, client: Client): string {
  const tracker = tracking.trackers.get(client);
  const { flags } = client;
  const letters = {
    O: flags & ClientFlag.Monitor,
    S: flags & ClientFlag.Replica,
    I: flags & ClientFlag.Node,
    M: flags & ClientFlag.Master,
    P: flags & ClientFlag.Subscriber,
    x: flags & ClientFlag.Transaction,
    b: client.holds & (Hold.Blocked | Hold.Postponed),
    t: flags & ClientFlag.Tracking,
    R: tracker?.isRedirectBroken,
    B: tracker?.mode === 'bcast',
    d: watches.isBroken(client),
    U: client.peer?.transport === 'unix',
    r: flags & ClientFlag.ReadOnly,
    e: flags & ClientFlag.NoEvict,
    T: flags & ClientFlag.NoTouch,
  };
  return Object.entries(letters).reduce((text, [letter, isOn]) => (isOn ? text + letter : text), '') || 'N';
}

/** `args` are those of the command that the client is running, if any. */
export function describeClient(parts: DescriptionParts, client: Client, args?: Args): string {
  const { clock, watches, tracking } = parts;
  const { channel, pattern, shard } = parts.pubsub.subscriptions;
  const argumentBytes = args ? argumentBytesOf(args) : 0;
  const { transaction, outputBytes } = client;
  const parsedBytes = client.gauge(Gauge.ParsedInputBytes);
  const secondsSince = (thenMs: number): number => Math.floor(clock.nowMs / 1000) - Math.floor(thenMs / 1000);
  const fields = {
    id: client.id,
    addr: client.address,
    laddr: client.localAddress,
    fd: client.peer?.descriptor ?? -1,
    name: client.name,
    age: secondsSince(client.createdMs),
    idle: secondsSince(client.lastActiveMs),
    flags: flagLetters(parts, client),
    db: client.db.index,
    sub: channel.countOf(client),
    psub: pattern.countOf(client),
    ssub: shard.countOf(client),
    multi: transaction?.queue.length ?? -1,
    watch: watches.countOf(client),
    qbuf: Math.max(client.inputBytes - parsedBytes, 0),
    'qbuf-free': 0,
    'argv-mem': argumentBytes + parsedBytes,
    'multi-mem': transaction?.sizeBytes ?? 0,
    // A connection has no fixed reply buffer, and all of its waiting output counts as `omem`.
    rbs: 0,
    rbp: 0,
    obl: 0,
    oll: Math.ceil(outputBytes / REPLY_FRAME_BYTES),
    omem: outputBytes,
    'omem-shared': 0,
    'omem-unshared': outputBytes,
    'tot-mem': client.memoryBytes + argumentBytes,
    events: client.gauge(Gauge.BacklogBytes) > 0 ? 'rw' : 'r',
    cmd: client.lastCommand?.name ?? 'NULL',
    user: client.userName,
    redir: tracking.trackers.get(client)?.redirectId ?? -1,
    resp: client.protocol,
    'lib-name': client.libraryName,
    'lib-ver': client.libraryVersion,
    'io-thread': client.socket?.threadIndex ?? 0,
    'tot-net-in': client.gauge(Gauge.InputBytes),
    'tot-net-out': client.gauge(Gauge.OutputBytes),
    'tot-cmds': client.commandCount,
    'read-events': client.batchCount,
    'avg-pipeline-len-sum': client.commandCount + (args ? 1 : 0),
    'avg-pipeline-len-cnt': client.batchCount,
  };
  return Object.entries(fields)
    .map(([name, value]) => `${name}=${value}`)
    .join(' ');
}
