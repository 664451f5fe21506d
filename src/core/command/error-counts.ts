/** Scripts can make up error codes, so only so many are told apart. */
const MAX_CODES = 128;
const MAX_CODE_LENGTH = 31;

/** Counts error replies, by the code that they start with. */
export class ErrorCounts {
  total = 0;
  readonly byCode = new Map<string, number>();

  count(message: string): void {
    this.total++;
    const space = message.indexOf(' ');
    const code = space < 0 || space > MAX_CODE_LENGTH ? 'ERR' : message.slice(0, space);
    const count = this.byCode.get(code);
    if (count !== undefined || this.byCode.size < MAX_CODES) this.byCode.set(code, (count ?? 0) + 1);
  }

  reset(): void {
    this.total = 0;
    this.byCode.clear();
  }
}
