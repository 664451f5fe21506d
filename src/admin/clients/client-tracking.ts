/** The subcommands of CLIENT for client-side caching. */

import { Slice } from '../../bytes/slice.ts';
import type { Clients } from '../../core/clients/clients.ts';
import { type Family, family } from '../../core/command/command.ts';
import { CommandError, echoed } from '../../core/command/errors.ts';
import { type Found, flag, type Option, Options, parsed } from '../../core/command/options.ts';
import type { Tracker, Tracking, TrackingMode } from '../../tracking/tracking.ts';
import { CLIENT_FLAGS, CLIENT_TRAITS, readSwitch } from './client.ts';

/** Every change to a key is compared with every prefix. */
const MAX_PREFIXES = 10_000;

function cannotSwitch(what: string): CommandError {
  return new CommandError(
    `ERR You can't switch ${what} before disabling tracking for this client, and then re-enabling it with a different mode.`,
  );
}

function chooseMode(
  { bcast, optin, optout }: Found<Record<'bcast' | 'optin' | 'optout', Option<true>>>,
  current: TrackingMode | undefined,
): TrackingMode {
  if (current && (current === 'bcast') !== Boolean(bcast)) throw cannotSwitch('BCAST mode on/off');
  if (bcast && (optin || optout)) throw new CommandError('ERR OPTIN and OPTOUT are not compatible with BCAST');
  if (optin && optout) throw new CommandError("ERR You can't specify both OPTIN mode and OPTOUT mode");
  if ((optin && current === 'optout') || (optout && current === 'optin')) throw cannotSwitch('OPTIN/OPTOUT mode');
  if (bcast) return 'bcast';
  if (optin) return 'optin';
  return optout ? 'optout' : 'default';
}

/** With overlapping prefixes, a client would be told of one change twice. */
function checkPrefixes(added: readonly string[], existing: readonly string[]): void {
  if (added.length + existing.length > MAX_PREFIXES) {
    throw new CommandError(`ERR a client can track at most ${MAX_PREFIXES} prefixes`);
  }
  const check = (prefix: string, others: readonly string[], kind: string): void => {
    const rival = others.find((other) => other.startsWith(prefix) || prefix.startsWith(other));
    if (rival === undefined) return;
    const [first, second] = [prefix, rival].map((text) => echoed(Slice.of(text)));
    throw new CommandError(
      `ERR Prefix '${first}' overlaps with ${kind} prefix '${second}'. Prefixes for a single client must not overlap.`,
    );
  };
  for (const [index, prefix] of added.entries()) {
    check(prefix, existing, 'an existing');
    check(prefix, added.slice(index + 1), 'another provided');
  }
}

function flagsOf({ mode, hasException, skipsOwn, isRedirectBroken }: Tracker): string[] {
  const flags = {
    on: true,
    [mode]: mode !== 'default',
    'caching-yes': mode === 'optin' && hasException,
    'caching-no': mode === 'optout' && hasException,
    noloop: skipsOwn,
    broken_redirect: isRedirectBroken,
  };
  return Object.keys(flags).filter((name) => flags[name]);
}

function trackingOptions(clients: Clients) {
  return new Options({
    bcast: flag(),
    optin: flag(),
    optout: flag(),
    noloop: flag(),
    prefix: parsed<string[]>((args, at, earlier = []) => {
      earlier.push(args.text(at));
      return earlier;
    }),
    redirect: parsed<number>((args, at, earlier) => {
      if (earlier) throw new CommandError('ERR A client can only redirect to a single other client');
      const id = args.integer(at);
      if (!clients.byId.has(id)) throw new CommandError('ERR The client ID you want redirect to does not exist');
      return id;
    }),
  });
}

export function clientTrackingCommands(tracking: Tracking, clients: Clients): Family {
  const { trackers } = tracking;
  const options = trackingOptions(clients);
  return family(CLIENT_TRAITS, [
    {
      name: 'client|tracking',
      arity: -3,
      flags: CLIENT_FLAGS,
      since: '6.0.0',
      syntax: '<ON | OFF> [REDIRECT client-id] [PREFIX prefix [PREFIX prefix ...]] [BCAST] [OPTIN] [OPTOUT] [NOLOOP]',
      summary: 'Has the server tell this connection when keys that it may have cached change.',
      run({ client, args, reply }) {
        const { prefix, redirect = 0, noloop = false, ...modes } = options.read(args, 3);
        if (readSwitch(args, 2)) {
          if (prefix && !modes.bcast) throw new CommandError('ERR PREFIX option requires BCAST mode to be enabled');
          const current = trackers.get(client);
          const mode = chooseMode(modes, current?.mode);
          if (prefix) checkPrefixes(prefix, [...(current?.prefixes ?? [])].sort());
          tracking.enable(
            client,
            { mode, redirectId: redirect, skipsOwn: noloop },
            prefix ?? (modes.bcast ? [''] : []),
          );
        } else {
          tracking.disable(client);
        }
        reply.ok();
      },
    },
    {
      name: 'client|caching',
      arity: 3,
      flags: CLIENT_FLAGS,
      since: '6.0.0',
      syntax: '<YES | NO>',
      summary: 'Says whether the keys of the next command are tracked.',
      run({ client, args, reply }) {
        const tracker = trackers.get(client);
        if (!tracker) {
          throw new CommandError(
            'ERR CLIENT CACHING can be called only when the client is in tracking mode with OPTIN or OPTOUT mode enabled',
          );
        }
        const [answer, mode] = readSwitch(args, 2, 'yes', 'no') ? ['YES', 'OPTIN'] : ['NO', 'OPTOUT'];
        if (tracker.mode !== mode.toLowerCase()) {
          throw new CommandError(
            `ERR CLIENT CACHING ${answer} is only valid when tracking is enabled in ${mode} mode.`,
          );
        }
        tracker.hasException = true;
        reply.ok();
      },
    },
    {
      name: 'client|getredir',
      arity: 2,
      flags: CLIENT_FLAGS,
      since: '6.0.0',
      syntax: '',
      summary: "Gives the id of the connection that gets this one's invalidations.",
      run({ client, reply }) {
        reply.integer(trackers.get(client)?.redirectId ?? -1);
      },
    },
    {
      name: 'client|trackinginfo',
      arity: 2,
      flags: CLIENT_FLAGS,
      since: '6.2.0',
      syntax: '',
      summary: "Describes this connection's tracking.",
      run({ client, reply }) {
        const tracker = trackers.get(client);
        reply.value({
          flags: new Set(tracker ? flagsOf(tracker) : ['off']),
          redirect: tracker?.redirectId ?? -1,
          prefixes: [...(tracker?.prefixes ?? [])].sort(),
        });
      },
    },
  ]);
}
