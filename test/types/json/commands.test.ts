import { describe, expect, test } from 'vitest';
import { Slice } from '../../../src/bytes/slice.ts';
import { compilePath, selectValues, toJsonArray } from '../../../src/types/json/json.lazy.ts';
import { createRig } from '../../support/reply-rig.ts';
import { serverForTest } from '../../support/server.ts';
import { range } from '../sampling.ts';

const latin1 = (text) => Buffer.from(text).toString('latin1');
const error = (text) => expect.objectContaining({ message: expect.stringContaining(text) });
const SHOP = '{"name":"Shop","open":true,"items":[{"n":"tea","p":2.5,"q":3},{"n":"Jam","p":4,"q":0},{"n":"é"}]}';

function withDocument(text = SHOP, ...options) {
  const rig = createRig();
  expect(rig.call('JSON.SET', 'd', '$', latin1(text), ...options)).toBe('OK');
  return { ...rig, json: (name, ...words) => rig.call(`JSON.${name}`, 'd', ...words) };
}

describe('text', () => {
  test.each([
    ['[1.0,1e2,-0,1e16,1e-5,1e-6,0.10]', '[1.0,100.0,-0.0,1e16,0.00001,1e-6,0.1]'],
    [
      '[-9223372036854775808,18446744073709551615,18446744073709551616]',
      '[-9223372036854775808,18446744073709551615,1.8446744073709552e19]',
    ],
    [' { "b" : 1 , "2":2, "\\u0062" : "\\/\\u001F\\u00e9" } ', '{"b":"/\\u001fé","2":2}'],
    ['[300.25]', '[300.25]'],
  ])('%s is kept as %s', (given, kept) => expect(withDocument(given).json('GET')).toBe(latin1(kept)));

  test('a name that repeats among many is kept once', () => {
    const { json } = withDocument(`{${range(200, (index) => `"k${index % 199}":${index}`)}}`);
    expect([json('OBJLEN'), json('GET', 'k0')]).toEqual([199, '199']);
  });

  test.each([
    ['{"a":\n [1,]}', 'trailing comma at line 2 column 5'],
    ['"\\ud83d"', 'unexpected end of hex escape at line 1 column 8'],
    ['1e309', 'number out of range at line 1 column 5'],
    ['"\xff"', "Couldn't parse as UTF-8 string"],
    ['['.repeat(128), 'recursion limit exceeded at line 1 column 128'],
  ])('%j is refused', (text, message) => expect(createRig().call('JSON.SET', 'd', '$', text)).toEqual(error(message)));

  test('no change nests a document more than 127 deep', () => {
    const { json } = withDocument('[[]]');
    const nested = (depth) => '['.repeat(depth) + ']'.repeat(depth);
    expect([json('SET', '$[0]', nested(127)), json('ARRAPPEND', '$', nested(127))]).toEqual([null, error('recursion')]);
    expect(json('SET', '$[0]', nested(126))).toBe('OK');
  });
});

describe('paths', () => {
  test.each([
    ['$..q', '[3,0]'],
    ['.items[0].p', '2.5'],
    ["$.items[-2:]['n']", '["Jam","é"]'],
    ['$.items[1,0,-9].q', '[0,3,3]'],
    ['$.items[?(@.p > 2 && @.q != 0 || @.n == "é")].n', '["tea","é"]'],
    ['$.items[?(@.p == 4.0)].n', '["Jam"]'],
    ['$.items[?(@.q)].n', '["tea","Jam"]'],
    ['$[?(@ == $.items)][0].n', '["tea"]'],
    ['$.items[?(@.n =~ "(?i)^j[a-c]m$")].n', '["Jam"]'],
    ['$.items[?(@.n =~ "^\\\\w$|\\\\bte+\\\\S{1,2}")].n', '["tea","é"]'],
    ['$.items[?(@.n =~ "(")].n', '[]'],
  ])('%s selects %s', (path, result) => expect(withDocument().json('GET', latin1(path))).toBe(latin1(result)));

  test('several paths give an object, and only a legacy path must match', () => {
    const { json } = withDocument();
    expect(json('GET', '.name', '$.none')).toBe('{".name":["Shop"],"$.none":[]}');
    expect(json('GET', '.name', '.none')).toEqual(error('Path does not exist'));
    expect(json('GET', '$.items[')).toEqual(error('Error occurred at position 8'));
  });

  test('a regular expression that would backtrack for ever is answered', () => {
    expect(withDocument(`["${'a'.repeat(5000)}"]`).json('GET', '$[?(@ =~ "^(a|a*)+b")]')).toBe('[]');
    expect(withDocument('["a"]').json('GET', '$[?(@ =~ "((){999}){999}")]')).toEqual(error('too large'));
  });

  test('a path whose work has no bound is refused', () => {
    const { json } = withDocument(`${'['.repeat(60)}"${'x'.repeat(2500)}"${']'.repeat(60)}`);
    expect(json('GET', `$${'[0,0]'.repeat(50)}.none`)).toEqual(error('takes too long'));
    expect(json('GET', `$[?${'('.repeat(100)}`)).toEqual(error('nest filters'));
  });

  test('other code can read a document by path', () => {
    const { core } = withDocument();
    const values = selectValues(core.keyspace.databases[0].find(Slice.of('d')), compilePath(Slice.of('$.items[0].*')));
    expect(values.map(({ type }) => type)).toEqual(['string', 'number', 'integer']);
    expect([String(values[0].string), values[1].number, String(toJsonArray(values))]).toEqual([
      'tea',
      2.5,
      '["tea",2.5,3]',
    ]);
  });
});

describe('changes', () => {
  test('a `$` path is answered for each match, and a legacy path once', () => {
    const { json, reply } = withDocument();
    expect([json('NUMINCRBY', '$.items[0].*', 1), json('NUMMULTBY', '..q', 2)]).toEqual(['[null,3.5,4]', '0']);
    expect([json('TOGGLE', '$.*'), json('TOGGLE', '.open'), json('STRAPPEND', 'name', '"\\n"')]).toEqual([
      [null, 0, null],
      'true',
      5,
    ]);
    reply.protocol = 3;
    expect([json('NUMPOWBY', '..p', 2), json('TYPE', '$.open')]).toEqual([[{ double: 12.25 }, 16], [['boolean']]]);
  });

  test('integers are exact, and do not overflow', () => {
    const { json } = withDocument('9223372036854775806');
    expect([json('NUMINCRBY', '.', 1), json('NUMINCRBY', '.', 1)]).toEqual(['9223372036854775807', error('overflow')]);
  });

  test('JSON.SET adds only a last name, and keeps the expiry', () => {
    const { json, core } = withDocument();
    const db = core.keyspace.databases[0];
    db.setExpiry(Slice.of('d'), db.find(Slice.of('d')), 5000);
    expect(['$.new', '$.a.b', '$..c', '$.items[7]'].map((path) => json('SET', path, 1))).toEqual([
      'OK',
      null,
      error('static'),
      error('range'),
    ]);
    expect([json('SET', '$.new', 2, 'NX'), json('SET', '$', '1', 'XX'), db.find(Slice.of('d')).expiry]).toEqual([
      null,
      'OK',
      5000,
    ]);
  });

  test('JSON.MSET changes nothing if any part is bad', () => {
    const { json } = withDocument('1');
    expect([json('MSET', '$', 2, 'e', '$.a', 1), json('GET')]).toEqual([error('at the root'), '1']);
  });

  test('arrays inside each other are changed from the inside out', () => {
    const { json } = withDocument('{"a":[[1],[]]}');
    expect([json('ARRINSERT', '$..*', 0, 0), json('GET')]).toEqual([[3, 2, 1, null], '{"a":[0,[0,1],[0]]}']);
  });

  test('only the outermost of nested matches is replaced', () => {
    const { json } = withDocument('{"a":{"a":1}}');
    expect([json('SET', '$..a', '{"a":2}'), json('GET')]).toEqual(['OK', '{"a":{"a":2}}']);
    expect([json('MERGE', '$..a', '3'), json('GET')]).toEqual(['OK', '{"a":3}']);
  });

  test('the key goes with its last member, under one event', () => {
    const { run, json } = withDocument('{"a":{"a":1}}');
    expect([run('JSON.DEL', 'd', '$..a').events, json('GET')]).toEqual([['json.del'], null]);
  });

  test('a command that fails half way propagates the part that it did', () => {
    const { run } = withDocument('{"a\\"":[1,"x",9223372036854775807]}');
    expect(run('JSON.NUMINCRBY', 'd', '$..*', 1).writes).toEqual([['JSON.NUMINCRBY', 'd', '$["a\\""][0]', '1']]);
    expect(run('JSON.NUMINCRBY', 'd', '$.none', 1).writes).toEqual([]);
  });
});

describe.each([2, 3000])('an array of %i floats', (count) => {
  const floats = (text) => `[${range(count, () => text)}]`;

  test('is rounded by FPHA, and widened by a number that does not fit', () => {
    const { json } = withDocument(floats('0.1'), 'FPHA', 'FP16');
    expect([json('GET'), json('GET', '[0]')]).toEqual([floats('0.1'), '0.0999755859375']);
    json('ARRAPPEND', '$', 0.3);
    expect(json('GET')).toBe(floats('0.0999755859375').replace(']', ',0.3]'));
  });

  test('keeps its width, whatever its numbers become', () => {
    const wide = withDocument(floats('1.5').replace('1.5', '0.1'));
    wide.json('ARRPOP', '$', 0);
    expect(wide.json('NUMINCRBY', '[0]', 0.1)).toBe('1.6');
    expect(withDocument(floats('1.5')).json('NUMINCRBY', '[0]', 0.1)).toBe('1.599609375');
  });
});

test('a server shows JSON as a module, and guards every key of JSON.MGET and JSON.DEBUG', async () => {
  const server = await serverForTest(['--loadmodule', '/opt/redis/rejson.so']);
  const client = await server.connect();
  expect(await client.call('MODULE', 'LIST')).toContainEqual([
    'name',
    'ReJSON',
    'ver',
    80800,
    'path',
    '/opt/redis/rejson.so',
    'args',
    [],
  ]);
  expect(await client.call('COMMAND', 'LIST', 'FILTERBY', 'MODULE', 'ReJSON')).toHaveLength(25);
  await client.call('JSON.SET', 'a', '$', '[1]');
  await client.call('ACL', 'SETUSER', 'u', '~a', '+@json');
  expect(await client.call('JSON.MGET', 'a', 'b', '$[0]')).toEqual(['[1]', null]);
  for (const words of [
    ['JSON.MGET', 'a', 'b', '$'],
    ['JSON.DEBUG', 'MEMORY', 'b'],
  ]) {
    expect(await client.call('ACL', 'DRYRUN', 'u', ...words)).toContain("'b' key");
  }
});
