/** A list of listeners. The fixed arity keeps `emit` free of allocation. */
export class Hook<A = void, B = void, C = void, D = void> {
  /** Kept beside the list because it is much the cheaper to read, and most hooks are empty most of the time. */
  isEmpty = true;
  private listeners: ((a: A, b: B, c: C, d: D) => void)[] = [];

  /** Adding a listener twice is the same as adding it once. */
  add(listener: (a: A, b: B, c: C, d: D) => void): void {
    if (!this.listeners.includes(listener)) this.listeners = [...this.listeners, listener];
    this.isEmpty = false;
  }

  remove(listener: (a: A, b: B, c: C, d: D) => void): void {
    this.listeners = this.listeners.filter((other) => other !== listener);
    this.isEmpty = this.listeners.length === 0;
  }

  /** A feature listens on a hot hook only while it is in use, and so costs nothing otherwise. */
  toggle(listener: (a: A, b: B, c: C, d: D) => void, isOn: boolean): void {
    if (isOn) this.add(listener);
    else this.remove(listener);
  }

  emit(a: A, b: B, c: C, d: D): void {
    if (this.isEmpty === false) this.tellAll(a, b, c, d);
  }

  private tellAll(a: A, b: B, c: C, d: D): void {
    const { listeners } = this;
    for (let index = 0; index < listeners.length; index++) listeners[index](a, b, c, d);
  }
}
