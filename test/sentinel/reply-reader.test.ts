import { expect, test } from 'vitest';
import { ErrorReply } from '../../src/sentinel/environment.ts';
import { MalformedReply, ReplyReader } from '../../src/sentinel/host/reply-reader.ts';

test('replies read the same however they are cut into pieces', () => {
  const text = '+PONG\r\n-BUSY now\r\n$4\r\n\r\n\xff.\r\n*3\r\n:1\r\n$-1\r\n*1\r\n$0\r\n\r\n*0\r\n:-7\r\n';
  for (let size = 1; size <= text.length; size++) {
    const reader = new ReplyReader();
    const replies = text.match(new RegExp(`.{1,${size}}`, 'gs')).flatMap((piece) => reader.read(piece));
    expect(replies).toEqual(['PONG', new ErrorReply('BUSY now'), '\r\n\xff.', [1, null, ['']], [], -7]);
  }
});

test.each([
  ['another protocol', 'HTTP/1.1 400 Bad Request\r\n'],
  ['a huge string', '$999999999\r\n'],
  ['a huge array', '*999999999\r\n'],
  ['deep nesting', '*1\r\n'.repeat(10)],
  ['an endless line', `+${'x'.repeat(5_000_000)}`],
])('%s is refused', (_, text) => {
  expect(() => new ReplyReader().read(text)).toThrow(MalformedReply);
});
