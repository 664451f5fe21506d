const [LF, MINUS, ZERO] = Buffer.from('\n-0');
const [BULK, VERBATIM, BULK_ERROR] = Buffer.from('$=!');
const [ARRAY, SET, MAP] = Buffer.from('*~%');
const CRLF_BYTES = 2;
const NO_LINE = 0;

/** Counts the replies in a stream of RESP2 or RESP3, in any pieces. It builds no value, and skips over strings. */
export class ReplyCounter {
  errorCount = 0;
  firstError = '';
  /** The first byte of the line that is being read. */
  #type = NO_LINE;
  #number = 0;
  #isNegative = false;
  #skipBytes = 0;
  /** The elements that the reply still lacks, at all depths together. */
  #missingCount = 1;
  #isInFirstError = false;

  /** Returns how many replies end in these bytes. */
  feed(bytes, length = bytes.length) {
    let replyCount = 0;
    let type = this.#type;
    let number = this.#number;
    let missingCount = this.#missingCount;
    let at = this.#skipBytes;
    // A string that began in an earlier piece ends here.
    if (at > 0 && at <= length && --missingCount === 0) missingCount = replyCount = 1;
    while (at < length) {
      if (type === NO_LINE) {
        type = bytes[at++];
        number = 0;
        this.#isNegative = false;
        if (type === MINUS || type === BULK_ERROR) this.#isInFirstError = this.errorCount++ === 0;
      }
      const start = at;
      for (; at < length && bytes[at] !== LF; at++) {
        const digit = bytes[at] - ZERO;
        if (digit >= 0) number = (number * 10 + digit) | 0;
        else if (bytes[at] === MINUS) this.#isNegative = true;
      }
      if (this.#isInFirstError) this.firstError += bytes.toString('latin1', start, at).replace('\r', '');
      if (at === length) break;
      at++;
      this.#isInFirstError = false;
      if (!this.#isNegative) {
        if (type === BULK || type === VERBATIM || type === BULK_ERROR) at += number + CRLF_BYTES;
        else if (type === ARRAY || type === SET) missingCount += number;
        else if (type === MAP) missingCount += 2 * number;
      }
      type = NO_LINE;
      if (at <= length && --missingCount === 0) {
        missingCount = 1;
        replyCount++;
      }
    }
    this.#type = type;
    this.#number = number;
    this.#missingCount = missingCount;
    this.#skipBytes = Math.max(at - length, 0);
    return replyCount;
  }
}
