/**
 * Starting a thread takes as long as a third of a server's start. So the host starts the first core itself, at the
 * same time as the supervisor's thread, and lends it to that. Only the parent of a thread can end it or see it exit,
 * so those two are relayed. Nothing that a client waits for passes through the host, whose thread may be blocked.
 */
import { MessageChannel, type MessagePort } from 'node:worker_threads';
import { type CoreChannel, type CoreThread, portsOf } from '../../threads.ts';

export interface Loan {
  readonly channel: CoreChannel;
  readonly relay: MessagePort;
}

export function lendCore({ channel, exited, terminate }: CoreThread): { loan: Loan; transferList: MessagePort[] } {
  const { port1: relay, port2: farEnd } = new MessageChannel();
  relay.on('message', terminate).unref();
  void exited.then((crash) => {
    relay.postMessage(crash);
    relay.close();
  });
  return { loan: { channel, relay: farEnd }, transferList: [...portsOf(channel), farEnd] };
}

export function borrowCore({ channel, relay }: Loan): CoreThread {
  return {
    channel,
    // Deno delivers a message of `undefined` as `null`.
    exited: new Promise((resolve) => relay.once('message', (crash) => resolve(crash ?? undefined))),
    terminate: () => relay.postMessage('terminate'),
  };
}
