/** The entry point of the thread that supervises an embedded server, or all the servers of a topology. */
import './head-start.ts';
import { type MessagePort, parentPort } from 'node:worker_threads';
import type { ServerOptions } from './api.d.ts';
import { answerCalls, invoke } from './calls.ts';
import { Instance } from './instance.ts';

const instances: Instance[] = [];

async function launch(options: ServerOptions): Promise<Instance> {
  const instance = new Instance(options);
  await instance.start();
  instances.push(instance);
  return instance;
}

const describe = (instance: Instance) => ({ id: instances.indexOf(instance), ...instance.whereabouts });

const service = {
  startServer: async (options: ServerOptions) => describe(await launch(options)),
  control: (id: number, method: string, args: unknown[]) => instances[id].control(method, ...args),
  kill: (id: number) => instances[id].kill(),
  restart: (id: number) => instances[id].restart(),
  async stop(ids: readonly number[]) {
    const outcomes = await Promise.allSettled(ids.map((id) => instances[id].stop()));
    const failure: string | undefined = outcomes.find((outcome) => outcome.status === 'rejected')?.reason.message;
    return { failure, isOver: instances.every(({ isStopped }) => isStopped) };
  },
};

export type Service = typeof service;
export type NodeDescription = ReturnType<typeof describe>;

answerCalls(parentPort as MessagePort, (method, args) => invoke(service, method, args));
