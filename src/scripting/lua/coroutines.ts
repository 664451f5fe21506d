/**
 * Coroutines, on generators. These are several times slower than functions, so only a chunk that can reach the
 * `coroutine` library is compiled to them. Such a function makes a call by yielding the callee's generator to `drive`,
 * which keeps the stack. Lua 5.1 cannot yield across `pcall`, a metamethod or an iterator, so those call plain functions.
 */
import { all, callDeferred, DEFERRED, deferred, MAX_DEPTH, protectedCall, stack } from './calls.ts';
import { LuaError, libraryError, operationError } from './errors.ts';
import { spend } from './meter.ts';
import type { LuaFunction, Results, Value } from './values.ts';

export type Frame = Generator<Frame | Suspension, Results, Results>;

/** What a call to `coroutine.yield` starts, in place of a frame. */
export class Suspension {
  constructor(readonly values: Value[]) {}
}

export function cannotYield(): LuaError {
  return operationError('attempt to yield across metamethod/C-call boundary');
}

/** Lets each waiting function see the error pass. */
function unwindFrames(frames: Frame[], thrown: unknown): unknown {
  let error = thrown;
  for (let frame = frames.pop(); frame; frame = frames.pop()) {
    try {
      frame.throw(error);
    } catch (rethrown) {
      error = rethrown;
    }
  }
  return error;
}

/** Runs frames until none is left or one yields. The last of them is waiting for `input`. */
function drive(frames: Frame[], input: Results, mayYield: boolean): Results | Suspension {
  const baseDepth = stack.depth;
  let results = input;
  try {
    while (frames.length > 0) {
      stack.depth = baseDepth + frames.length;
      if (stack.depth > MAX_DEPTH) throw libraryError('stack overflow');
      spend(1);
      const step = frames[frames.length - 1].next(results);
      if (step.done) frames.pop();
      const started = step.done ? startTailCall(step.value) : step.value;
      if (started instanceof Suspension) {
        if (mayYield) return started;
        throw cannotYield();
      }
      if (started) frames.push(started);
      else results = step.value === DEFERRED ? callDeferred() : (step.value as Results);
    }
    return results;
  } catch (thrown) {
    throw unwindFrames(frames, thrown);
  } finally {
    stack.depth = baseDepth;
  }
}

function startTailCall(returned: Results): Frame | Suspension | undefined {
  return returned === DEFERRED ? deferred.callee.body?.(...deferred.args) : undefined;
}

/** Makes a Lua function of a compiled generator. */
export function resumable(body: (...args: Value[]) => Frame): LuaFunction {
  const plain: LuaFunction = (...args) => drive([body(...args)], undefined, false) as Results;
  plain.body = body;
  return plain;
}

export class Coroutine {
  static running: Coroutine | undefined;
  status: 'suspended' | 'running' | 'normal' | 'dead' = 'suspended';
  private frames: Frame[] | undefined = undefined;

  constructor(private readonly body: (...args: Value[]) => Frame) {}

  /** Returns what it yields or returns, or the error. */
  resume(args: Value[]): Value[] | LuaError {
    if (this.status !== 'suspended') return new LuaError(`cannot resume ${this.status} coroutine`);
    const resumer = Coroutine.running;
    if (resumer) resumer.status = 'normal';
    Coroutine.running = this;
    this.status = 'running';
    try {
      return protectedCall(() => this.proceed(args), []);
    } finally {
      if (this.status === 'running') this.status = 'dead';
      if (resumer) resumer.status = 'running';
      Coroutine.running = resumer;
    }
  }

  private proceed(args: Value[]): Value[] {
    this.frames ??= [this.body(...args)];
    const outcome = drive(this.frames, args, true);
    if (!(outcome instanceof Suspension)) return all(outcome);
    this.status = 'suspended';
    return outcome.values;
  }
}
