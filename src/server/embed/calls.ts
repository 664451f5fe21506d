/** Calls the methods of an object on another thread, or in another process. It uses no timer: the host's may be fake. */
import type { MessagePort } from 'node:worker_threads';
import type { CodedError } from './errors.ts';

/** What a socket is given to make it look like a MessagePort. */
export interface PortLike {
  on(event: 'message', listener: (message: never) => void): unknown;
  postMessage(message: unknown): void;
}

type Channel = MessagePort | PortLike;

export interface Request {
  readonly id: number;
  readonly method: string;
  readonly args: unknown[];
  /** Is set to 1 once the response has been posted, for a caller that has stopped its thread to wait. */
  readonly isAnswered?: Int32Array;
}

export interface Response {
  readonly id: number;
  readonly result?: unknown;
  readonly failure?: { readonly message: string; readonly code?: string };
}

export type Method<Target> = keyof Target & string;
export type Arguments<F> = F extends (...args: infer Given) => unknown ? Given : never;
export type Result<F> = F extends (...args: never) => infer Returned ? Awaited<Returned> : never;

/** The error is made here, so that its stack is the caller's. */
export function resultOf<T>({ result, failure }: Response): T {
  if (failure) throw Object.assign(new Error(failure.message), failure.code && { code: failure.code });
  return result as T;
}

export class Caller<Target> {
  private readonly waiting = new Map<number, (response: Response) => void>();
  private lastId = 0;
  private refusal: Response['failure'];

  constructor(private readonly channel: Channel) {
    channel.on('message', (response: Response) => this.take(response));
  }

  async call<M extends Method<Target>>(method: M, ...args: Arguments<Target[M]>): Promise<Result<Target[M]>> {
    return resultOf(await new Promise((resolve) => this.send(method, args, resolve)));
  }

  /** Rejects the calls that are waiting, and all later ones. */
  close(message: string, code?: string): void {
    this.refusal ??= { message, code };
    for (const id of this.waiting.keys()) this.take({ id, failure: this.refusal });
  }

  protected send(method: string, args: unknown[], settle: (response: Response) => void, isAnswered?: Int32Array): void {
    const id = ++this.lastId;
    if (this.refusal) {
      settle({ id, failure: this.refusal });
    } else {
      this.channel.postMessage({ id, method, args, isAnswered } satisfies Request);
      this.waiting.set(id, settle);
    }
  }

  protected take(response: Response): void {
    const settle = this.waiting.get(response.id);
    this.waiting.delete(response.id);
    settle?.(response);
  }
}

export function invoke(target: object, method: string, args: readonly unknown[]): unknown {
  if (!Object.hasOwn(target, method)) throw new Error(`This server has no method '${method}'`);
  return Reflect.apply(Reflect.get(target, method), target, args);
}

export function answerCalls(channel: Channel, run: (method: string, args: unknown[]) => unknown): void {
  channel.on('message', async ({ id, method, args, isAnswered }: Request) => {
    // Deno keeps the first message from a caller that has stopped its thread. See `postUrgently`.
    if (isAnswered) channel.postMessage({ id: 0 } satisfies Response);
    try {
      channel.postMessage({ id, result: await run(method, args) } satisfies Response);
    } catch (error) {
      const { message, code } = error as CodedError;
      channel.postMessage({ id, failure: { message, code } } satisfies Response);
    }
    if (!isAnswered) return;
    Atomics.store(isAnswered, 0, 1);
    Atomics.notify(isAnswered, 0);
  });
}
