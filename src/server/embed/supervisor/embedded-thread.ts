/** The entry point of the thread that supervises an embedded server, or all the servers of a topology. */
import { inspect } from 'node:util';
import { type MessagePort, parentPort, workerData } from 'node:worker_threads';
import type { ClusterOptions, SentinelOptions, ServerOptions } from '../api.d.ts';
import { answerCalls, invoke } from '../calls.ts';
import { borrowCore } from '../host/head-start.ts';
import { findMasterOf, formCluster } from './cluster.ts';
import type { Instance } from './instance.ts';
import { findMaster, formGroup, type Group } from './sentinel.ts';
import { Fleet, settleAll } from './topology.ts';

const fleet = new Fleet(borrowCore(workerData));
const { instances } = fleet;
let group: Group;

const describe = (instance: Instance) => ({ id: instances.indexOf(instance), ...instance.whereabouts });

function checked<Options>(options: Options): Options {
  if (typeof options === 'object' && options && !Array.isArray(options)) return options;
  throw new Error(`The options must be an object, such as { port: 6379 }, not ${inspect(options)}`);
}

const service = {
  async startServer(options: ServerOptions) {
    return describe((await fleet.launch(1, checked(options)))[0]);
  },
  async startCluster(options: ClusterOptions) {
    await formCluster(fleet, checked(options));
    return instances.map(describe);
  },
  async startSentinel(options: SentinelOptions) {
    group = await formGroup(fleet, checked(options));
    return { name: group.name, servers: group.servers.map(describe), sentinels: group.sentinels.map(describe) };
  },
  masterOf: async (key: string) => instances.indexOf(await findMasterOf(instances, String(key))),
  master: async () => instances.indexOf(await findMaster(group)),
  control: (id: number, method: string, args: unknown[]) => instances[id].control(method, ...args),
  resetAll: () => settleAll(instances.filter(({ isRunning }) => isRunning).map((node) => node.control('reset'))),
  kill: (id: number) => instances[id].kill(),
  restart: (id: number) => instances[id].restart(),
  /** With no id, stops them all. */
  async stop(id?: number) {
    const chosen = id === undefined ? instances : [instances[id]];
    const failure = await settleAll(chosen.map((instance) => instance.stop())).catch((error: Error) => error.message);
    return { failure, isOver: instances.every(({ isStopped }) => isStopped) };
  },
  exit: (): void => process.exit(),
};

export type Service = typeof service;
export type NodeDescription = ReturnType<typeof describe>;

answerCalls(parentPort as MessagePort, (method, args) => invoke(service, method, args));
