import { matchesGlob } from '../bytes/glob.ts';
import { checkNames } from '../core/command/args.ts';
import type { Call } from '../core/command/call.ts';
import { type Declaration, type Family, Flag, family } from '../core/command/command.ts';
import { helpFor } from '../core/command/command-table.ts';
import { CommandError, subcommandSyntaxError } from '../core/command/errors.ts';
import { firstKey, keysFrom } from '../core/command/key-specs.ts';
import { Audience } from '../core/command/write-feed.ts';
import { KIND_LETTERS, type PubSub, type SubscriptionKind } from '../core/execution/pubsub.ts';

const IN_ANY_STATE = Flag.PubSub | Flag.Loading | Flag.Stale;

const KINDS = {
  channel: { since: '2.0.0', argument: 'channel', plural: 'channels', keys: [] },
  pattern: { since: '2.0.0', argument: 'pattern', plural: 'patterns of channel names', keys: [] },
  shard: { since: '7.0.0', argument: 'shardchannel', plural: 'shard channels', keys: [keysFrom(1, {}, 'not_key')] },
};

/** SUBSCRIBE and UNSUBSCRIBE, or their forms for patterns or shard channels. */
function subscriptionCommands(pubsub: PubSub, kind: SubscriptionKind): Declaration[] {
  const { since, argument, plural, keys } = KINDS[kind];
  return [
    {
      name: `${KIND_LETTERS[kind]}subscribe`,
      arity: -2,
      flags: IN_ANY_STATE | Flag.NoScript | Flag.DenyOom,
      keys,
      since,
      syntax: `${argument} [${argument} ...]`,
      summary: `Starts listening to ${plural}.`,
      findChannels: (args) => args.range(1).map((_, offset) => ({ index: 1 + offset, isPattern: kind === 'pattern' })),
      run({ client, args, isNested }) {
        if (isNested && kind === 'shard') {
          throw new CommandError("ERR SSUBSCRIBE isn't allowed for a DENY BLOCKING client");
        }
        const names = args.range(1);
        checkNames(names);
        for (const name of names) pubsub.subscribe(client, kind, name);
      },
    },
    {
      name: `${KIND_LETTERS[kind]}unsubscribe`,
      arity: -1,
      flags: IN_ANY_STATE | Flag.NoScript,
      keys,
      since,
      syntax: `[${argument} [${argument} ...]]`,
      summary: `Stops listening to some ${plural}, or to all.`,
      run({ client, args }) {
        const names = args.count > 1 ? args.range(1) : pubsub.subscriptions[kind].namesOf(client);
        if (names.length === 0) pubsub.unsubscribe(client, kind, null);
        for (const name of names) pubsub.unsubscribe(client, kind, name);
      },
    },
  ];
}

function publish(pubsub: PubSub, call: Call, isShard: boolean): void {
  const { args, reply } = call;
  reply.integer(pubsub.publish(args.bytes(1), args.bytes(2), isShard));
  if (pubsub.published.isEmpty) call.propagateAsReceived(Audience.Replicas);
  else pubsub.published.emit(args.bytes(1), args.bytes(2), isShard);
}

/** PUBLISH and the subcommands of PUBSUB for channels, or their forms for shard channels. */
function channelCommands(pubsub: PubSub, kind: 'channel' | 'shard'): Declaration[] {
  const isShard = kind === 'shard';
  const { argument, plural } = KINDS[kind];
  const { names } = pubsub.subscriptions[kind];
  const inspection = { arity: -2, flags: IN_ANY_STATE, since: isShard ? '7.0.0' : '2.8.0' };
  return [
    {
      name: `${KIND_LETTERS[kind]}publish`,
      arity: 3,
      flags: IN_ANY_STATE | Flag.Fast | Flag.MayReplicate,
      keys: isShard ? firstKey('not_key') : [],
      since: KINDS[kind].since,
      syntax: `${argument} message`,
      summary: `Sends a message to the subscribers of a ${isShard ? 'shard channel' : 'channel'}.`,
      findChannels: () => [{ index: 1, isPattern: false }],
      run: (call) => publish(pubsub, call, isShard),
    },
    {
      ...inspection,
      name: isShard ? 'pubsub|shardchannels' : 'pubsub|channels',
      syntax: '[pattern]',
      summary: `Lists the ${plural} that have subscribers.`,
      run({ args, reply }) {
        if (args.count > 3) throw subcommandSyntaxError(args);
        reply.value(names.select((name) => args.count < 3 || matchesGlob(args.bytes(2), name)));
      },
    },
    {
      ...inspection,
      name: isShard ? 'pubsub|shardnumsub' : 'pubsub|numsub',
      syntax: `[${argument} [${argument} ...]]`,
      summary: `Counts the subscribers of each of some ${plural}.`,
      run({ args, reply }) {
        reply.value(args.range(2).flatMap((name) => [name, names.countOf(name)]));
      },
    },
  ];
}

export function pubsubCommands(pubsub: PubSub): Family {
  return family({ group: 'pubsub', categories: [] }, [
    { name: 'pubsub', arity: -2, flags: Flag.None, since: '2.8.0', syntax: '', summary: 'Inspects subscriptions.' },
    helpFor('pubsub', '6.2.0'),
    {
      name: 'pubsub|numpat',
      arity: 2,
      flags: IN_ANY_STATE,
      since: '2.8.0',
      syntax: '',
      summary: 'Counts the patterns that have subscribers.',
      run({ reply }) {
        reply.integer(pubsub.subscriptions.pattern.names.size);
      },
    },
    ...channelCommands(pubsub, 'channel'),
    ...channelCommands(pubsub, 'shard'),
    ...subscriptionCommands(pubsub, 'channel'),
    ...subscriptionCommands(pubsub, 'pattern'),
    ...subscriptionCommands(pubsub, 'shard'),
  ]);
}
