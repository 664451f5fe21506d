/**
 * An empty array for objects that are seldom there. V8 takes a plain `[]` for one of small integers, and compiles all
 * code that reads it anew when the first object comes.
 */
export function objectList<T extends object>(): T[] {
  const list = [{} as T];
  list.pop();
  return list;
}
