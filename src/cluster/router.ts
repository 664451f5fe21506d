import { slotOf } from '../bytes/hash-slot.ts';
import { type Client, ClientFlag } from '../core/clients/client.ts';
import type { Args } from '../core/command/args.ts';
import { type Command, Flag } from '../core/command/command.ts';
import { CommandError } from '../core/command/errors.ts';
import type { Core } from '../core/core.ts';
import type { Waiter } from '../core/execution/blocking.ts';
import type { Gate } from '../core/execution/gates.ts';
import type { Endpoints } from './endpoints.ts';
import type { Member } from './member/member.ts';
import type { ClusterNode } from './member/node.ts';
import { MANY_SLOTS, NO_SLOT, RequestKeys } from './request-keys.ts';

const CROSS_SLOT = new CommandError("CROSSSLOT Keys in request don't hash to the same slot", 'cross-slot');
const CROSS_SLOT_IN_SCRIPT = new CommandError('ERR Script attempted to access keys that do not hash to the same slot');
const TRY_AGAIN = new CommandError('TRYAGAIN Multiple keys request during rehashing of slot', 'slot-moving');
const UNDECIDED = new CommandError('TRYAGAIN Slot is being handed over to another node', 'slot-moving');
const ONLY_SYNCSLOTS = new CommandError('NOPERM An internal connection can only run CLUSTER SYNCSLOTS');
const NOT_SERVED = new CommandError('CLUSTERDOWN Hash slot not served', 'slot-unserved');
const DOWN = new CommandError('CLUSTERDOWN The cluster is down', 'cluster-down');
const DOWN_FOR_WRITES = new CommandError(
  'CLUSTERDOWN The cluster is down and only accepts read commands',
  'cluster-read-only',
);

/** Decides whether this node may run a command, and otherwise where the client should take it. */
export class Router {
  private readonly keys = new RequestKeys();
  /** The slot of the running top-level command, which binds its script. */
  private unitSlot = NO_SLOT;

  constructor(
    private readonly parts: Pick<Core, 'blocking' | 'config' | 'executor' | 'pubsub'>,
    private readonly member: Member,
    private readonly endpoints: Endpoints,
  ) {}

  readonly gate: Gate = (client, command, args) => {
    if (client.flags & (ClientFlag.Master | ClientFlag.Loader | ClientFlag.Node)) {
      return client.flags & ClientFlag.Node && command.name !== 'cluster|syncslots' ? ONLY_SYNCSLOTS : undefined;
    }
    const slot = this.keys.slotOf(client, command, args);
    if (this.parts.executor.depth === 0) this.unitSlot = slot;
    if (slot < 0) return slot === MANY_SLOTS ? CROSS_SLOT : undefined;
    const { view, health } = this.member;
    if (view.slots.undecided?.has(slot)) return UNDECIDED;
    const isPlain = health.isUp && view.slots.ownerOf(slot) === view.myself && !view.slots.migrating.has(slot);
    const objection = isPlain ? undefined : this.judge(client, command, args, slot);
    return objection ?? (client.flags & ClientFlag.SingleSlot ? this.bindScript(slot) : undefined);
  };

  /** Sends away the clients that wait for keys, or listen to shard channels, that this node no longer serves. */
  review(): void {
    const { blocking, pubsub } = this.parts;
    const { myself, slots } = this.member.view;
    for (const waiter of blocking.waiters.values()) {
      const objection = waiter.keys.size > 0 ? this.judgeWaiter(waiter) : undefined;
      if (objection) blocking.finish(waiter.client, (reply) => reply.error(objection.message));
    }
    const isLost = (slot: number): boolean => slots.ownerOf(slot) !== myself.leader && !slots.importing.has(slot);
    const lostChannels = pubsub.subscriptions.shard.names.select((name) => isLost(slotOf(name)));
    for (const name of lostChannels) pubsub.closeShardChannel(name);
  }

  private judge(client: Client, command: Command, args: Args, slot: number): CommandError | undefined {
    const { myself, slots } = this.member.view;
    const owner = slots.ownerOf(slot);
    if (!owner) return NOT_SERVED;
    const flags = client.flagsOf(command, args);
    const isForChannel = this.keys.isForChannels(client, command, args);
    const refusal = this.member.health.isUp ? undefined : this.judgeWhileDown(flags, isForChannel);
    if (refusal) return refusal;

    // While a slot moves, each key is on exactly one of the two nodes, and new keys are made on the target.
    const target = owner === myself ? slots.migrating.get(slot) : undefined;
    const isImporting = slots.importing.has(slot);
    if ((target || isImporting) && command.name === 'migrate') return undefined;
    if (target) {
      const { presentCount, missingCount } = this.keys.census(client, command, args);
      if (missingCount > 0) return presentCount > 0 ? TRY_AGAIN : this.redirect('ASK', client, slot, target);
    }
    // A command that blocked here has used up its ASKING.
    if (
      isImporting &&
      (client.flags & ClientFlag.Asking || flags & Flag.Asking || this.parts.blocking.isRetrying(client))
    ) {
      const { presentCount, missingCount } = this.keys.census(client, command, args);
      return missingCount > 0 && presentCount + missingCount > 1 ? TRY_AGAIN : undefined;
    }
    const mayUseReplica = (client.flags & ClientFlag.ReadOnly || isForChannel) && !(flags & Flag.Write);
    return owner === (mayUseReplica ? myself.leader : myself) ? undefined : this.redirect('MOVED', client, slot, owner);
  }

  private judgeWhileDown(flags: Flag, isForChannel: boolean): CommandError | undefined {
    const { config } = this.parts;
    if (isForChannel) return config.get('cluster-allow-pubsubshard-when-down') ? undefined : DOWN;
    if (!config.get('cluster-allow-reads-when-down')) return DOWN;
    return flags & Flag.Write ? DOWN_FOR_WRITES : undefined;
  }

  private judgeWaiter({ client, command, args }: Waiter): CommandError | undefined {
    const { myself, slots } = this.member.view;
    if (!this.member.health.isUp) return DOWN;
    const slot = this.keys.slotOf(client, command, args);
    const owner = slots.ownerOf(slot);
    const mayUseReplica = client.flags & ClientFlag.ReadOnly && !(command.flags & Flag.Write);
    if (owner === (mayUseReplica ? myself.leader : myself) || slots.importing.has(slot)) return undefined;
    return owner ? this.redirect('MOVED', client, slot, owner) : NOT_SERVED;
  }

  private bindScript(slot: number): CommandError | undefined {
    if (this.unitSlot === NO_SLOT) this.unitSlot = slot;
    return slot === this.unitSlot ? undefined : CROSS_SLOT_IN_SCRIPT;
  }

  private redirect(kind: 'MOVED' | 'ASK', client: Client, slot: number, node: ClusterNode): CommandError {
    const { endpoints } = this;
    return new CommandError(
      `${kind} ${slot} ${endpoints.hostOf(node)}:${endpoints.portFor(client, node)}`,
      'redirected',
    );
  }
}
