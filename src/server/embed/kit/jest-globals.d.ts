/** The little that the kit uses of the module that Jest gives to every test. */
declare module '@jest/globals' {
  export function beforeEach(hook: () => Promise<void>): void;
  export function afterEach(hook: () => Promise<void>): void;
  export function afterAll(hook: () => Promise<void>): void;
  export const jest: {
    useFakeTimers(options?: { now?: number; legacyFakeTimers?: boolean; doNotFake?: string[] }): void;
    useRealTimers(): void;
    setSystemTime(timeMs: number): void;
    advanceTimersByTime(durationMs: number): void;
  };
}
