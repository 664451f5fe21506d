import type { Reply } from '../core/command/reply.ts';
import type { Protocol } from '../protocol/resp.ts';
import { errorText, isCounted, MAX_LINE_LENGTH } from './error-tables.ts';
import { truncate } from './lua/number-text.ts';
import { Table } from './lua/table.ts';
import { untilNul, type Value } from './lua/values.ts';

export const MAX_REPLY_DEPTH = 7995;
const FORMAT_LENGTH = 3;

export function writeError(reply: Reply, error: Value, suffix = ''): void {
  const message = errorText(error) + suffix.slice(0, MAX_LINE_LENGTH);
  if (isCounted(error)) reply.relayError(message);
  else reply.error(message);
}

function isOverlong(line: Value): boolean {
  return typeof line === 'string' && line.length > MAX_LINE_LENGTH;
}

/** Turns what a script returns into a reply. No metamethod is heeded, so no more of the script runs. */
export class ResultWriter {
  /** `protocol` is the one that the script has chosen, which need not be the client's. */
  constructor(
    private readonly reply: Reply,
    private readonly protocol: Protocol,
  ) {}

  write(value: Value, depth = 0): void {
    const { reply } = this;
    if (typeof value === 'string') reply.text(value);
    else if (typeof value === 'number') reply.integer(truncate(value));
    else if (value instanceof Table) this.table(value, depth + 1);
    else if (typeof value === 'boolean' && this.protocol === 3) reply.boolean(value);
    else if (value === true) reply.integer(1);
    else reply.null();
  }

  private table(table: Table, depth: number): void {
    const { reply } = this;
    if (depth > MAX_REPLY_DEPTH) {
      reply.error('ERR reached lua stack limit');
    } else if (!table.hasFields || !(this.tryScalar(table) || this.tryCollection(table, depth))) {
      const length = table.countFromOne();
      reply.array(length);
      for (let key = 1; key <= length && !reply.isAbandoned; key++) this.write(table.get(key), depth);
    }
  }

  /** A table with one of a few fields stands for a type that Lua lacks. */
  private tryScalar(table: Table): boolean {
    const { reply } = this;
    const [error, status, double, digits] = [
      table.get('err'),
      table.get('ok'),
      table.get('double'),
      table.get('big_number'),
    ];
    if (typeof error === 'string') writeError(reply, table);
    else if (isOverlong(status) || isOverlong(digits)) reply.error('ERR status or big number reply is too long');
    else if (typeof status === 'string') reply.status(untilNul(status));
    else if (typeof double === 'number') reply.double(double);
    else if (typeof digits === 'string') reply.bigNumber(digits.replace(/[\r\n]/g, ' '));
    else return this.tryVerbatim(table.get('verbatim_string'));
    return true;
  }

  private tryVerbatim(verbatim: Value): boolean {
    if (!(verbatim instanceof Table)) return false;
    const [format, text] = [verbatim.get('format'), verbatim.get('string')];
    if (typeof format !== 'string' || typeof text !== 'string') return false;
    this.reply.verbatim(text, untilNul(format).slice(0, FORMAT_LENGTH).padEnd(FORMAT_LENGTH));
    return true;
  }

  private tryCollection(table: Table, depth: number): boolean {
    const kind = table.get('map') instanceof Table ? 'map' : 'set';
    const entries = table.get(kind);
    if (!(entries instanceof Table)) return false;
    this.reply[kind](entries.count());
    entries.walk((key, value) => {
      this.write(key, depth);
      if (kind === 'map') this.write(value, depth);
      return !this.reply.isAbandoned;
    });
    return true;
  }
}
