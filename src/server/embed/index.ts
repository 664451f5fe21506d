/** The package's main entry point. */
import type * as Api from './api.d.ts';
import { attachToDatabase, openDatabase } from './database/opening.ts';
import { attachToServer } from './host/attached-server.ts';
import { toNode, toServer, toTopology } from './host/handles.ts';
import { Remote } from './host/remote.ts';

/** Servers keep the process alive until they are stopped. */
function startHeld<T>(begin: (remote: Remote) => Promise<T>): Promise<T> {
  return Remote.start((remote) => {
    remote.hold(true);
    return begin(remote);
  });
}

export const startServer: typeof Api.startServer = (options = {}) =>
  startHeld(async (remote) => toServer(remote, await remote.call('startServer', options)));

export const startCluster: typeof Api.startCluster = (options = {}) =>
  startHeld(async (remote) => {
    const nodes = (await remote.call('startCluster', options)).map((description) => toNode(remote, description));
    return {
      ...toTopology(remote, nodes, nodes),
      nodes,
      masterOf: async (key) => nodes[await remote.call('masterOf', key)],
    };
  });

export const startSentinel: typeof Api.startSentinel = (options = {}) =>
  startHeld(async (remote) => {
    const group = await remote.call('startSentinel', options);
    const [servers, sentinels] = [group.servers, group.sentinels].map((all) => all.map((one) => toNode(remote, one)));
    return {
      ...toTopology(remote, [...servers, ...sentinels], sentinels),
      name: group.name,
      servers,
      sentinels,
      master: async () => servers[await remote.call('master')],
    };
  });

export const open: typeof Api.open = openDatabase;

export const attach = (async (target: Api.Folder) => {
  if (!target) throw new TypeError(`attach() takes a database's folder or the URL from share(), not '${target}'`);
  const isUrl = /^(?:redthread|rediss?|unix):\/\//.test(String(target));
  return isUrl ? attachToServer(String(target)) : attachToDatabase(target);
}) as typeof Api.attach;
