const CRLF = '\r\n';
const TYPE_MARKS = '+-:$*';

/** An error that a server replied with. */
export class Refusal extends Error {}

/** A RESP2 reply. Text is latin1, a character a byte. */
export type Value = string | number | null | Refusal | Value[];

/** Turns what a server sends, in any pieces, into replies. It reads each byte once, however long the reply. */
export class ReplyParser {
  private text = '';
  /** The length of the bulk string whose header has been read, or -1 when a line comes next. */
  private bulkLength = -1;
  /** The arrays that lack elements, outermost first. */
  private readonly open: { readonly elements: Value[]; readonly length: number }[] = [];

  constructor(private readonly onReply: (reply: Value) => void) {}

  /** Throws if it is not RESP2. */
  feed(piece: string): void {
    const isInLine = this.bulkLength < 0 && this.text !== '';
    this.text += piece;
    if (isInLine && !piece.includes('\n')) return;
    const { text } = this;
    let at = 0;
    while (at < text.length) {
      if (this.bulkLength >= 0) {
        const end = at + this.bulkLength;
        if (end + CRLF.length > text.length) break;
        this.bulkLength = -1;
        this.complete(text.slice(at, end));
        at = end + CRLF.length;
      } else {
        if (!TYPE_MARKS.includes(text[at])) throw new Error("it does not speak Redis's protocol");
        const end = text.indexOf(CRLF, at);
        if (end < 0) break;
        this.readLine(text[at], text.slice(at + 1, end));
        at = end + CRLF.length;
      }
    }
    if (at > 0) this.text = text.slice(at);
  }

  private readLine(mark: string, line: string): void {
    const number = Number(line);
    if (mark === '+') this.complete(line);
    else if (mark === '-') this.complete(new Refusal(line));
    else if (!Number.isInteger(number)) throw new Error("it does not speak Redis's protocol");
    else if (mark === ':') this.complete(number);
    else if (number < 0) this.complete(null);
    else if (mark === '$') this.bulkLength = number;
    else if (number === 0) this.complete([]);
    else this.open.push({ elements: [], length: number });
  }

  private complete(element: Value): void {
    let value = element;
    for (let array = this.open.at(-1); array; array = this.open.at(-1)) {
      if (array.elements.push(value) < array.length) return;
      value = array.elements;
      this.open.pop();
    }
    this.onReply(value);
  }
}
