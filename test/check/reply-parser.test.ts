import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Refusal, ReplyParser } from '../../src/check/remote/reply-parser.ts';
import { toResp } from './rig.ts';

const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    fc.integer(),
    fc.constant(null),
    fc.string({ unit: fc.constantFrom('a', '\r', '\n', '$', '\xff') }),
    fc.array(tie('value'), { maxLength: 4 }),
  ),
}));

test('replies read the same however they are cut', () => {
  const property = fc.property(fc.array(value), fc.integer({ min: 1, max: 20 }), (values, pieceLength) => {
    const replies = [];
    const parser = new ReplyParser((reply) => replies.push(reply));
    const text = `${values.map(toResp).join('')}+OK\r\n-ERR no\r\n`;
    for (let at = 0; at < text.length; at += pieceLength) parser.feed(text.slice(at, at + pieceLength));
    expect(replies).toEqual([...values, 'OK', new Refusal('ERR no')]);
  });
  fc.assert(property, { seed: 1 });
});
