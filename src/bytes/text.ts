/** The server holds text as latin1 byte strings. These convert at the edges: paths and the command line. */

export function decodeUtf8(latin1: string): string {
  return Buffer.from(latin1, 'latin1').toString('utf8');
}

export function encodeUtf8(text: string): string {
  return Buffer.from(text, 'utf8').toString('latin1');
}
