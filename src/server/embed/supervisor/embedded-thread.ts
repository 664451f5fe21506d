/** The entry point of the thread that supervises an embedded server, or all the servers of a topology. */
import { inspect } from 'node:util';
import { type MessagePort, workerData } from 'node:worker_threads';
import type { ClusterOptions, ControlUrl, DatabaseOptions, SentinelOptions, ServerOptions } from '../api.d.ts';
import { answerCalls, invoke } from '../calls.ts';
import type { Pulse } from '../core/controls.ts';
import { borrowCore, type Loan } from '../host/head-start.ts';
import { removeAbandonedFolders } from '../scratch-folder.ts';
import { findMasterOf, formCluster } from './cluster.ts';
import { DatabaseFolder } from './database.ts';
import type { Instance } from './instance.ts';
import { findMaster, formGroup, type Group } from './sentinel.ts';
import { share } from './sharing.ts';
import { checkCount, Fleet, settleAll, waitUntil } from './topology.ts';

export interface EmbeddedThreadData {
  /** Carries the host's calls. */
  readonly port: MessagePort;
  readonly loan: Loan | undefined;
}

const BLOCKING_PATIENCE_MS = 10_000;
const PULSE_POLL_MS = 2;

const { port, loan }: EmbeddedThreadData = workerData;
const fleet = new Fleet(loan && borrowCore(loan));
const { instances } = fleet;
const databaseFolder = new DatabaseFolder();
let group: Group;
let controlUrl: Promise<ControlUrl> | undefined;

function describe(instance: Instance) {
  return {
    id: instances.indexOf(instance),
    isTemporary: instance.scratchFolder !== undefined,
    ...instance.whereabouts,
  };
}

function checked<Options>(options: Options): Options {
  if (typeof options === 'object' && options && !Array.isArray(options)) return options;
  throw new Error(`The options must be an object, such as { port: 6379 }, not ${inspect(options)}`);
}

const pulseOf = (id: number) => instances[id].control('pulse') as Promise<Pulse>;

const controlAll = (method: string) =>
  settleAll(instances.filter(({ isRunning }) => isRunning).map((node) => node.control(method)));

/** What may be done to a server, by its host and by any process that has attached. */
const nodeService = {
  describe: (id: number) => describe(instances[id]),
  control: (id: number, method: string, args: unknown[]) => instances[id].control(method, ...args),
  kill: (id: number) => instances[id].kill(),
  restart: (id: number) => instances[id].restart(),
  async waitForBlocked(id: number, count = 1) {
    checkCount('count', count, 0);
    const isReached = async () => (await pulseOf(id)).blockedCount >= count;
    const goal = count === 1 ? 'a client is blocked' : `${count} clients are blocked`;
    await waitUntil(goal, isReached, BLOCKING_PATIENCE_MS, PULSE_POLL_MS);
  },
};

const service = {
  ...nodeService,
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
  open: (dir: string | undefined, options: DatabaseOptions) => databaseFolder.open(fleet, dir, checked(options)),
  /** Resolves to why, if it failed. */
  ended: async (id: number) => instances[id].run?.ended,
  /** Resolves to false if the server still has clients after so long. */
  waitUntilAlone(patienceMs: number) {
    const isAlone = () =>
      pulseOf(0).then(
        ({ clientCount }) => clientCount === 0,
        () => true,
      );
    return waitUntil('its clients have left', isAlone, patienceMs, PULSE_POLL_MS).catch(() => false);
  },
  share() {
    controlUrl ??= share((method, args) => invoke(nodeService, method, args));
    return controlUrl;
  },
  masterOf: async (key: string) => instances.indexOf(await findMasterOf(fleet, String(key))),
  master: async () => instances.indexOf(await findMaster(fleet, group)),
  partition: (ids: number[]) => fleet.partition(ids.map((id) => instances[id])),
  healAll: () => settleAll([fleet.partition([]), controlAll('heal')]),
  resetAll: () => settleAll([fleet.partition([]), controlAll('reset')]),
  /** With no id, stops them all. */
  async stop(id?: number) {
    const chosen = id === undefined ? instances : [instances[id]];
    const failure = await settleAll(chosen.map((instance) => instance.stop())).catch((error: Error) => error.message);
    const isOver = instances.every(({ isStopped }) => isStopped);
    if (isOver) databaseFolder.release();
    return { failure, isOver };
  },
  exit: (): void => process.exit(),
};

export type Service = typeof service;
export type NodeService = typeof nodeService;
export type NodeDescription = ReturnType<typeof describe>;

answerCalls(port, (method, args) => invoke(service, method, args));
removeAbandonedFolders().catch(() => {});
