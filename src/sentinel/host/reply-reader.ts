import { ErrorReply, type PeerReply } from '../environment.ts';

/** Far above the INFO of a master with a thousand replicas, and the reply to any command that Sentinel sends. */
const MAX_REPLY_BYTES = 4 * 1024 * 1024;
const MAX_ELEMENTS = 64;
const MAX_DEPTH = 2;
const CRLF = '\r\n';

export class MalformedReply extends Error {}

/** Turns what a server sends, as latin1 text in any pieces, into RESP2 replies. */
export class ReplyReader {
  private text = '';
  private at = 0;
  /** Reading is not tried again until the text is this long. */
  private neededLength = 0;

  /** The replies that this piece completes. Throws MalformedReply. */
  read(piece: string): PeerReply[] {
    const replies: PeerReply[] = [];
    this.text += piece;
    while (this.text.length >= this.neededLength) {
      this.at = 0;
      const reply = this.readValue(0);
      if (reply === undefined) break;
      replies.push(reply);
      this.text = this.text.slice(this.at);
      this.neededLength = 0;
    }
    return replies;
  }

  private readValue(depth: number): PeerReply | undefined {
    const { text, at } = this;
    const end = text.indexOf(CRLF, at);
    if (end < 0) return this.waitFor(text.length + 1);
    const type = text[at];
    const line = text.slice(at + 1, end);
    this.at = end + CRLF.length;
    if (type === '+') return line;
    if (type === '-') return new ErrorReply(line);
    if (!/^[:$*]-?\d+$/.test(type + line)) throw new MalformedReply('it is not RESP2');
    const number = Number(line);
    if (type === ':') return number;
    if (number < 0) return null;
    return type === '$' ? this.readBulk(number) : this.readArray(number, depth);
  }

  private readBulk(length: number): string | undefined {
    const start = this.at;
    this.at += length + CRLF.length;
    return this.at > this.text.length ? this.waitFor(this.at) : this.text.slice(start, start + length);
  }

  private readArray(length: number, depth: number): PeerReply[] | undefined {
    if (length > MAX_ELEMENTS || depth === MAX_DEPTH) throw new MalformedReply('an array is too long or too deep');
    const elements: PeerReply[] = [];
    while (elements.length < length) {
      const element = this.readValue(depth + 1);
      if (element === undefined) return undefined;
      elements.push(element);
    }
    return elements;
  }

  private waitFor(length: number): undefined {
    if (length > MAX_REPLY_BYTES) throw new MalformedReply(`it is longer than ${MAX_REPLY_BYTES} bytes`);
    this.neededLength = length;
    return undefined;
  }
}
