import { formatDouble } from '../../src/numbers/double.ts';

export const bulk = (text) => `$${text.length}\r\n${text}\r\n`;
export const double = (value, protocol) => (protocol === 2 ? bulk(formatDouble(value)) : `,${formatDouble(value)}\r\n`);

/** A reply that gathers its RESP in `text`. */
export function recorder(protocol, takesResp) {
  const reply = {
    protocol,
    text: '',
    bulk: (bytes) => add(bulk(bytes.toString())),
    double: (value) => add(double(value, protocol)),
    pair: () => add(protocol === 3 ? '*2\r\n' : ''),
    resp: takesResp ? ({ bytes }, start, length) => add(bytes.toString('latin1', start, start + length)) : undefined,
  };
  function add(text) {
    reply.text += text;
  }
  return reply;
}
