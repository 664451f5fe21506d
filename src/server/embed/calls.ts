/** Calls the methods of an object on another thread. It uses no timer, because the host's may be fake. */
import type { MessagePort, Worker } from 'node:worker_threads';

type Channel = MessagePort | Worker;

interface Request {
  readonly id: number;
  readonly method: string;
  readonly args: unknown[];
}

interface Response {
  readonly id: number;
  readonly result?: unknown;
  readonly failure?: string;
}

export type Method<Target> = keyof Target & string;
export type Arguments<F> = F extends (...args: infer Given) => unknown ? Given : never;
export type Result<F> = F extends (...args: never) => infer Returned ? Awaited<Returned> : never;

export class Caller<Target> {
  private readonly waiting = new Map<number, (response: Response) => void>();
  private lastId = 0;
  private refusal: string | undefined;

  constructor(private readonly channel: Channel) {
    channel.on('message', (response: Response) => this.waiting.get(response.id)?.(response));
  }

  async call<M extends Method<Target>>(method: M, ...args: Arguments<Target[M]>): Promise<Result<Target[M]>> {
    if (this.refusal !== undefined) throw new Error(this.refusal);
    const id = ++this.lastId;
    const { result, failure } = await new Promise<Response>((resolve) => {
      this.channel.postMessage({ id, method, args } satisfies Request);
      this.waiting.set(id, resolve);
    });
    this.waiting.delete(id);
    // Made here, so that its stack is the caller's.
    if (failure !== undefined) throw new Error(failure);
    return result as Result<Target[M]>;
  }

  /** Rejects the calls that are waiting, and all later ones. */
  close(reason: string): void {
    this.refusal ??= reason;
    for (const [id, settle] of this.waiting) settle({ id, failure: this.refusal });
  }
}

export function invoke(target: object, method: string, args: readonly unknown[]): unknown {
  return Reflect.apply(Reflect.get(target, method), target, args);
}

export function answerCalls(channel: Channel, run: (method: string, args: unknown[]) => unknown): void {
  channel.on('message', async ({ id, method, args }: Request) => {
    try {
      channel.postMessage({ id, result: await run(method, args) } satisfies Response);
    } catch (error) {
      channel.postMessage({ id, failure: (error as Error).message } satisfies Response);
    }
  });
}
