/** What a Sentinel learns from the hello messages of others: who they are, the epoch, and a newer master. */
import type { Group } from './group.ts';
import type { Hello } from './hello.ts';
import type { Peer } from './peer.ts';

/** `groups` are all of this Sentinel's, since a peer that has moved or been replaced has done so for each. */
export function absorbHello(group: Group, hello: Hello, groups: Iterable<Group>): void {
  const known = group.peers.get(hello.senderId);
  const isAsKnown = known && group.context.addresses.areSame(known.address, hello.sender);
  const peer = isAsKnown ? known : meet(group, hello, [...groups]);
  if (!peer) return;
  peer.lastHelloMs = group.context.clock.nowMs;
  group.advanceEpoch(Math.max(hello.epoch, hello.configEpoch));
  if (hello.configEpoch > group.configEpoch) adoptConfiguration(group, hello, peer);
}

function meet(group: Group, { sender, senderId }: Hello, groups: readonly Group[]): Peer | undefined {
  const { addresses, storage } = group.context;
  // Counting both would let one process vote twice.
  const displaced = [...group.peers.values()].find(({ address }) => addresses.areSame(address, sender));
  if (displaced) {
    displaced.emit('notice', '+sentinel-invalid-addr');
    for (const each of groups) each.removePeer(displaced.id);
  }
  const hasMoved = group.peers.has(senderId);
  const peer = group.addPeer(senderId, sender);
  if (!peer) return undefined;
  storage.saveSoon();
  if (!hasMoved) {
    peer.emit('notice', '+sentinel');
    return peer;
  }
  group.master.emit('notice', '+sentinel-address-switch', `ip ${sender.host} port ${sender.port} for ${senderId}`);
  const others = groups.filter((other) => other !== group && other.peers.has(senderId));
  for (const other of others) other.addPeer(senderId, sender);
  if (others.length > 0)
    peer.emit('notice', '+sentinel-address-update', `${others.length} additional matching instances`);
  return peer;
}

function adoptConfiguration(group: Group, { master, configEpoch }: Hello, source: Peer): void {
  const { addresses, storage } = group.context;
  const before = group.master.address;
  group.configEpoch = configEpoch;
  // Carrying on would put this epoch's stamp on a different master.
  if (group.failover && group.failover.epoch <= configEpoch) group.failover = undefined;
  if (addresses.areSame(before, master)) {
    storage.saveSoon();
    return;
  }
  source.emit('warning', '+config-update-from');
  group.switchTo(master);
  group.reconfigureClients('observer', before, master);
}
