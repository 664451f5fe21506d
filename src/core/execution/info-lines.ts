/** A list stands for as many fields of the same name. It must not change once it has been given. */
type InfoValue = string | number | bigint | boolean | readonly string[];
export type InfoFields = Record<string, InfoValue>;

function oneLine(text: string): string {
  return text.includes('\r') || text.includes('\n') ? text.replace(/[\r\n]/g, '_') : text;
}

function lineOf(name: string, value: InfoValue): string {
  if (typeof value === 'object') return value.map((one) => lineOf(name, one)).join('');
  if (typeof value === 'boolean') return lineOf(name, Number(value));
  return `${oneLine(name)}:${typeof value === 'string' ? oneLine(value) : value}\r\n`;
}

/** The text of one section of INFO. Monitoring asks often, and most fields stay as they were, so their lines are kept. */
export class InfoLines {
  readonly sources: (() => InfoFields)[] = [];
  // By field, as the sources gave them last time.
  private readonly names: string[] = [];
  private readonly values: InfoValue[] = [];
  private readonly lines: string[] = [];
  /** The fields to show, in order. Undefined after their names have changed. */
  private shown: number[] | undefined = undefined;
  private text: string | undefined = undefined;

  render(): string {
    let count = 0;
    for (const source of this.sources) {
      const fields = source();
      for (const name in fields) this.update(count++, name, fields[name]);
    }
    if (count < this.names.length) {
      this.names.length = count;
      this.shown = this.text = undefined;
    }
    // A name that is given again takes the later value, in the earlier place.
    this.shown ??= [...new Map(this.names.map((name, index) => [name, index])).values()];
    this.text ??= this.shown.map((index) => this.lines[index]).join('');
    return this.text;
  }

  private update(index: number, name: string, value: InfoValue): void {
    if (index === this.names.length || this.names[index] !== name) this.shown = undefined;
    else if (this.values[index] === value) return;
    this.names[index] = name;
    this.values[index] = value;
    this.lines[index] = lineOf(name, value);
    this.text = undefined;
  }
}
