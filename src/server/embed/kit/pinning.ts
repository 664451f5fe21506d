type Task = (...args: never[]) => unknown;

/**
 * Keeps a global function real, whoever turns fake timers on. A runner may go on putting fakes there and reading its
 * marks off them, but each one calls the real function. Returns the way to end that.
 */
export function pin(holder: object, name: string, real: Task): () => void {
  let current: Task = Reflect.get(holder, name);
  const set = (given: Task): void => {
    current = given === real ? real : Object.assign((...args: never[]) => real(...args), given);
  };
  const attributes = { configurable: true, enumerable: true };
  set(current);
  Object.defineProperty(holder, name, { ...attributes, get: () => current, set });
  return () => void Object.defineProperty(holder, name, { ...attributes, writable: true, value: current });
}
