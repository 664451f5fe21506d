/** The state of a Sentinel and of what it watches, as its commands show it. */
import type { InfoFields } from '../../core/execution/info.ts';
import { NEVER } from '../clock.ts';
import { CRASH_POINTS } from '../context.ts';
import { DataServer } from '../data-server.ts';
import type { Group } from '../group.ts';
import type { Member } from '../member.ts';
import { NOBODY, Peer } from '../peer.ts';
import type { ScriptJob } from '../script-queue.ts';
import type { Sentinel } from '../sentinel.ts';

/** A field that is undefined is left out. */
type Fields = Record<string, string | number | undefined>;

export function ageOfReport({ reportedMs, group }: DataServer): number {
  return reportedMs === NEVER ? 0 : group.context.clock.since(reportedMs);
}

function flagsOf(member: Member): string {
  const { failover, isObjectivelyDown } = member.group;
  const isMaster = member.kind === 'master';
  const server = member instanceof DataServer ? member : undefined;
  const progress = server && failover?.repointing?.progressOf(server);
  return [
    member.isDown && 's_down',
    isMaster && isObjectivelyDown && 'o_down',
    member.kind,
    !member.isConnected && 'disconnected',
    member instanceof Peer && member.saysMasterIsDown && 'master_down',
    isMaster && failover && 'failover_in_progress',
    member === failover?.successor && 'promoted',
    progress && `reconf_${progress}`,
    isMaster && failover?.isForced && 'force_failover',
    server?.wasToldToKillScript && 'script_kill_sent',
    server?.rebootedMs !== undefined && 'master_reboot',
  ]
    .filter(Boolean)
    .join(',');
}

function commonFields(member: Member): Fields {
  const { contact, group } = member;
  const { clock, addresses } = group.context;
  const [ip, port] = addresses.announce(member.address);
  const { failover, objectivelyDownMs } = member.kind === 'master' ? group : ({} as Partial<Group>);
  return {
    name: member.name,
    ip,
    port,
    runid: member.runId,
    flags: flagsOf(member),
    'link-pending-commands': contact.link.pendingCount,
    'link-refcount': contact.userCount,
    'failover-state': failover?.phase.name,
    'last-ping-sent': contact.silenceMs,
    'last-ok-ping-reply': clock.since(contact.lastSignOfLifeMs),
    'last-ping-reply': clock.since(contact.lastReplyMs),
    's-down-time': member.isDown ? clock.since(member.wentDownMs) : undefined,
    'o-down-time': objectivelyDownMs === undefined ? undefined : clock.since(objectivelyDownMs),
    'down-after-milliseconds': group.downAfterMs,
  };
}

function masterFields({ configEpoch, replicas, peers, quorum, options }: Group): Fields {
  return {
    'config-epoch': configEpoch,
    'num-slaves': replicas.length,
    'num-other-sentinels': peers.size,
    quorum,
    'failover-timeout': options['failover-timeout'].value,
    'parallel-syncs': options['parallel-syncs'].value,
    'notification-script': options['notification-script'].value || undefined,
    'client-reconfig-script': options['client-reconfig-script'].value || undefined,
  };
}

function replicaFields({ report }: DataServer): Fields {
  return {
    'master-link-down-time': report.linkDownMs,
    'master-link-status': report.isLinkUp ? 'ok' : 'err',
    'master-host': report.master?.host ?? '?',
    'master-port': report.master?.port ?? 0,
    'slave-priority': report.priority,
    'slave-repl-offset': report.offset,
    'replica-announced': Number(report.isAnnounced),
  };
}

function asTexts(fields: Fields): Map<string, string> {
  return new Map(Object.entries(fields).flatMap(([name, value]) => (value === undefined ? [] : [[name, `${value}`]])));
}

export function describeServer(server: DataServer): Map<string, string> {
  const { group } = server;
  return asTexts({
    ...commonFields(server),
    'info-refresh': ageOfReport(server),
    'role-reported': server.report.role,
    'role-reported-time': group.context.clock.since(server.roleChangedMs),
    ...(server.kind === 'master' ? masterFields(group) : replicaFields(server)),
  });
}

export function describePeer(peer: Peer): Map<string, string> {
  const { leader, epoch } = peer.vote;
  return asTexts({
    ...commonFields(peer),
    'last-hello-message': peer.group.context.clock.since(peer.lastHelloMs),
    'voted-leader': leader === NOBODY ? '?' : leader,
    'voted-leader-epoch': epoch,
  });
}

export function describeJob({ argv, process, startMs, attemptCount }: ScriptJob, nowMs: number) {
  return {
    argv,
    flags: process ? 'running' : 'scheduled',
    pid: String(process?.pid ?? 0),
    [process ? 'run-time' : 'run-delay']: String(process ? nowMs - startMs : Math.max(startMs - nowMs, 0)),
    'retry-num': String(attemptCount),
  };
}

function summarize({ name, master, replicas, peers, isObjectivelyDown, context }: Group): string {
  const status = isObjectivelyDown ? 'odown' : master.isDown ? 'sdown' : 'ok';
  const address = context.addresses.announce(master.address).join(':');
  return `name=${name},status=${status},address=${address},slaves=${replicas.length},sentinels=${peers.size + 1}`;
}

/** INFO's Sentinel section. */
export function sentinelInfo({ groups, context, tiltCount }: Sentinel): InfoFields {
  const { tiltedSinceMs, clock, scripts, crashPoints } = context;
  return {
    sentinel_masters: groups.size,
    sentinel_tilt: context.isTilted,
    sentinel_tilt_since_seconds: tiltedSinceMs === undefined ? -1 : Math.floor(clock.since(tiltedSinceMs) / 1000),
    sentinel_total_tilt: tiltCount,
    sentinel_running_scripts: scripts.runningCount,
    sentinel_scripts_queue_length: scripts.jobs.size,
    sentinel_simulate_failure_flags: [...crashPoints].reduce(
      (bits, point) => bits | (1 << CRASH_POINTS.indexOf(point)),
      0,
    ),
    ...Object.fromEntries([...groups.values()].map((group, index) => [`master${index}`, summarize(group)])),
  };
}
