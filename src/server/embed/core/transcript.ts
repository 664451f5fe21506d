import { Reply } from '../../../core/command/reply.ts';

/** A reply as the text of its values, with the structure left out. */
export class Transcript extends Reply {
  readonly values: string[] = [];

  private readonly note = (value: unknown = ''): void => {
    this.values.push(String(value));
  };

  status = this.note;
  integer = this.note;
  bulk = this.note;
  text = this.note;
  double = this.note;
  null = this.note;
  nullArray = this.note;
  boolean = this.note;
  bigNumber = this.note;
  verbatim = this.note;
  protected writeError = this.note;

  ok(): void {}
  array(): void {}
  map(): void {}
  set(): void {}
  push(): void {}
  attribute(): void {}

  begin(): () => void {
    return () => {};
  }
}
