// A trace is a sequence of MessagePack values: a header, and then one array for each command.
//
//     { format: 'redthread-trace', version: 1, isRaw }
//     [microseconds since the command before, connection, database, word, word, …]
//
// A word is one of these. Strings are latin1, a character a byte.
//
//     'GET'              itself
//     [hash, length]     so many bytes, made by repeating the hash
//     { inMs, unitMs }   a Unix time in that unit, so long after the command is sent
import { readFileSync } from 'node:fs';
import { Packr } from 'msgpackr';

const FORMAT = 'redthread-trace';
const VERSION = 1;
const packr = new Packr({ useRecords: false });

/** They would change a connection's protocol, reach other servers, or harm the one that is measured. */
const LEFT_OUT = new RegExp(
  `^(?:${`auth hello client select reset quit asking readonly readwrite monitor [ps]?(?:un)?subscribe
  eval(?:sha)?(?:_ro)? fcall(?:_ro)? script function migrate flushall flushdb swapdb
  acl cluster config debug module shutdown failover replicaof slaveof replconf p?sync (?:bg)?save bgrewriteaof`
    .split(/\s+/)
    .join('|')})$`,
  'i',
);

export const isLeftOut = (name) => typeof name !== 'string' || LEFT_OUT.test(name);
export const packHeader = (isRaw) => packr.pack({ format: FORMAT, version: VERSION, isRaw });
export const packCommand = (command) => packr.pack(command);

/** Gives `visit` each command's time from the start in microseconds, its connection, its database and its words. */
export function readTrace(path, visit) {
  const bytes = readFileSync(path);
  let header;
  let microseconds = 0;
  try {
    packr.unpackMultiple(bytes, (value) => {
      if (header === undefined) {
        header = value;
        return header?.format === FORMAT && header.version === VERSION;
      }
      const [gap, connection, db, ...words] = value;
      microseconds += gap;
      if (!isLeftOut(words[0])) visit(microseconds, connection, db, words);
      return true;
    });
  } catch (error) {
    if (header?.format === FORMAT) throw new Error(`${path} is damaged: ${error.message}`);
  }
  if (header?.format !== FORMAT) throw new Error(`${path} is not a trace. If it is the output of MONITOR, import it`);
  if (header.version !== VERSION) throw new Error(`${path} is a trace of a later version, ${header.version}`);
}

export function toText(word) {
  if (typeof word === 'string') return word;
  if (Array.isArray(word)) return ''.padEnd(word[1], word[0]);
  return String(Math.round((Date.now() + word.inMs) / word.unitMs));
}
