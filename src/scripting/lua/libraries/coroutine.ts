import type { Arguments } from '../arguments.ts';
import { Coroutine, cannotYield, type Frame, Suspension } from '../coroutines.ts';
import { argumentError, LuaError, libraryError } from '../errors.ts';
import { asString, type LuaFunction, type Value } from '../values.ts';
import type { Library } from './library.ts';

function coroutineAt([value]: Arguments): Coroutine {
  if (value instanceof Coroutine) return value;
  throw argumentError(1, 'coroutine expected');
}

export function coroutineLibrary(): Library {
  const suspend: LuaFunction = () => {
    throw cannotYield();
  };
  suspend.body = (...values) => new Suspension(values);

  function create(main: Value): Coroutine {
    if (typeof main !== 'function' || !main.body || main === suspend) throw argumentError(1, 'Lua function expected');
    return new Coroutine(main.body as (...args: Value[]) => Frame);
  }

  return {
    create,
    yield: suspend,
    status: (...args) => coroutineAt(args).status,
    running: () => Coroutine.running,
    resume(...args) {
      const outcome = coroutineAt(args).resume(args.slice(1));
      return outcome instanceof LuaError ? [false, outcome.value] : [true, ...outcome];
    },
    wrap(main) {
      const coroutine = create(main);
      return (...args) => {
        const outcome = coroutine.resume(args);
        if (!(outcome instanceof LuaError)) return outcome;
        const message = asString(outcome.value);
        throw message === undefined ? new LuaError(outcome.value) : libraryError(message);
      };
    },
  };
}
