const LINE = /^\+?(\d+)\.(\d{6}) \[(\d+) (.*?)\] (?=")/;
const ESCAPES = { n: '\n', r: '\r', t: '\t', a: '\x07', b: '\b' };

const resolveEscapes = (text) =>
  text.replace(/\\(?:x([0-9a-f]{2})|(.))/gi, (_, hex, character) =>
    hex ? String.fromCharCode(Number.parseInt(hex, 16)) : (ESCAPES[character] ?? character),
  );

/** A pattern for a quoted word would take stack for each of its characters. Undefined if the last quote is open. */
function readWords(line, from) {
  const words = [];
  for (let start = from; line[start] === '"'; ) {
    let end = start + 1;
    while (end < line.length && line[end] !== '"') end += line[end] === '\\' ? 2 : 1;
    if (end >= line.length) return undefined;
    words.push(resolveEscapes(line.slice(start + 1, end)));
    start = end + 2;
  }
  return words;
}

/** Reads `1700000000.000001 [0 127.0.0.1:50000] "GET" "key"`, in latin1. Undefined for any other line. */
export function parseMonitorLine(line) {
  const [head, seconds, microseconds, db, client] = LINE.exec(line) ?? [];
  const words = head && readWords(line, head.length);
  return words && { microseconds: seconds * 1e6 + Number(microseconds), db: Number(db), client, words };
}
