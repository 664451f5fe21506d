import { describe, expect, test } from 'vitest';
import { Slice } from '../../../src/bytes/slice.ts';
import { Dataset } from '../../../src/core/keyspace/dataset.ts';
import { Opcode, RdbType } from '../../../src/core/rdb/format.ts';
import { dumpValue } from '../../../src/persistence/rdb/payload.ts';
import { FieldExpiryIndex } from '../../../src/types/hash/field-expiry-index.ts';
import { listpack, OLD_FORMS, RELEASED_STREAM, writeParts } from './old-forms.ts';
import { createRig, fileOf } from './rig.ts';
import { SAMPLES, SMALL_LIMITS } from './samples.ts';

const byte = (value) => Slice.of(String.fromCharCode(value));
const fileWith = (parts, settings = {}) => fileOf((writer) => writeParts(writer, parts), settings);
const stringKey = (key) => [byte(RdbType.String), key, 'value'];
const payloadOf = (rig, key) => String(dumpValue(rig.core.keyspace.databases[0].inspect(Slice.of(key)), false));
const keysOf = (rig) => [...rig.encodings().keys()].sort();

describe('a saved file', () => {
  test.each([true, false])('loads to the same data in the same encodings (compression: %s)', (compresses) => {
    const source = createRig([...SAMPLES, ['COPY', 'stream', 'elsewhere', 'DB', 3]]);
    const rig = createRig();
    rig.load(source.save({ compresses }));
    expect(rig.digest()).toBe(source.digest());
    expect(rig.encodings()).toEqual(source.encodings());
    expect(new Set(rig.encodings().values()).size).toBe(14);
    for (const key of ['stream', 'empty stream', 'small expiring hash']) {
      expect(payloadOf(rig, key)).toBe(payloadOf(source, key));
    }
    expect(rig.core.keyspace.databases[0].data.index(FieldExpiryIndex).size).toBe(2);
  });

  test("takes the encodings of the loading server's thresholds", () => {
    const source = createRig(SAMPLES);
    const rig = createRig();
    const setLimits = (count) => {
      for (const name of Object.keys(SMALL_LIMITS)) rig.core.config.setting(name).value = count;
    };
    const encodingsOf = (...keys) => keys.map((key) => rig.encodings().get(key));
    setLimits(1);
    rig.load(source.save());
    expect(rig.digest()).toBe(source.digest());
    expect(encodingsOf('intset', 'small set', 'small zset', 'small expiring hash')).toEqual([
      'set hashtable',
      'set hashtable',
      'zset skiplist',
      'hash hashtable',
    ]);
    setLimits(100);
    rig.load(source.save(), { replacesKeys: true });
    expect(rig.digest()).toBe(source.digest());
    expect(encodingsOf('large set', 'large zset', 'large hash')).toEqual([
      'set listpack',
      'zset listpack',
      'hash listpack',
    ]);
  });

  test('loads in slices from an offset, also within one collection, and tells where it ended', () => {
    const members = Array.from({ length: 30_000 }, (_, index) => `member ${index}`);
    const source = createRig([
      ['SADD', 'set', ...members],
      ['SETRANGE', 'long', 600_000, 'end'],
    ]);
    const file = source.save({ compresses: false });
    const rig = createRig();
    const loader = rig.loaderFor(Buffer.concat([Buffer.from('head'), file, Buffer.from('tail')]), { offset: 4 });
    let sliceCount = 1;
    while (!loader.run(0)) sliceCount++;
    expect(sliceCount).toBeGreaterThan(20);
    expect(loader.reader.offset).toBe(4 + file.length);
    expect(rig.digest()).toBe(source.digest());

    rig.flush();
    const abandoned = rig.loaderFor(fileWith([byte(RdbType.Set), 'set', members.length, ...members]));
    abandoned.run(0);
    abandoned.cancel();
    expect(rig.flush()).toBe(0);
  });

  test('can be loaded beside the live data', () => {
    const rig = createRig([['SET', 'old', 'value']]);
    const fresh = new Dataset(rig.core.keyspace.context);
    rig.load(fileWith(stringKey('new')), { datasets: [fresh] });
    expect([keysOf(rig), fresh.keys.size]).toEqual([['old'], 1]);
  });
});

describe('what other servers write', () => {
  test.each(OLD_FORMS)('loads: %s', (_, type, parts, commands, signature = 'REDIS0014') => {
    const rig = createRig();
    rig.load(fileWith([byte(type), 'k', ...parts], { signature }));
    expect(payloadOf(rig, 'k')).toBe(payloadOf(createRig(commands), 'k'));
  });

  test('a stream of Redis 8.8 keeps its released entries and its producers', () => {
    const rig = createRig();
    rig.load(fileWith([byte(RdbType.StreamWithReleasedEntries), 'k', ...RELEASED_STREAM]));
    const { groups, idempotence } = rig.records()[0].handle;
    expect([groups.get('g').releasedCount, idempotence.producers.recordCount]).toEqual([1, 1]);
  });

  test('aux fields and libraries are handed over, and hints and empty collections passed over', () => {
    const rig = createRig();
    const file = fileOf((writer) => {
      writer.aux('ctime', 17);
      writer.functionLibrary(Slice.of('code'));
      writer.resizeDb(2 ** 50, 0);
      writeParts(writer, [byte(Opcode.SlotInfo), 16_000, 1, 0, byte(RdbType.Set), 'empty', 0, ...stringKey('k')]);
    });
    expect(rig.load(file)).toMatchObject({ aux: new Map([['ctime', '17']]), loadedCount: 1, emptyCount: 1 });
    expect([rig.libraries, keysOf(rig)]).toEqual([['code'], ['k']]);
    expect(() => rig.load(file, { addFunctionLibrary: () => 'no such engine' })).toThrow('no such engine');
  });

  test('expired keys are left out only on request, and an expiry belongs to one key', () => {
    const inSeconds = [byte(Opcode.ExpirySeconds), Slice.of('\x05\0\0\0')];
    const file = fileWith([...inSeconds, ...stringKey('past'), ...stringKey('lasting')], { signature: 'REDIS0002' });
    const rig = createRig();
    rig.load(file);
    expect(
      rig
        .records()
        .map((record) => record.expiry)
        .sort(),
    ).toEqual([5000, undefined]);
    rig.flush();
    const expired = [];
    rig.load(file, { dropsExpiredBeforeMs: 5001, onExpired: (db, key) => expired.push([db, String(key)]) });
    expect([keysOf(rig), expired]).toEqual([['lasting'], [[0, 'past']]]);
  });

  test('idle times and frequencies are kept', () => {
    const file = fileWith([byte(Opcode.Idle), 500, byte(Opcode.Frequency), byte(99), ...stringKey('k')]);
    const rig = createRig();
    const { access } = rig.core.keyspace.context;
    rig.load(file);
    expect(access.idleSeconds(rig.records()[0])).toBe(500);
    access.countsFrequency = true;
    rig.load(file, { replacesKeys: true });
    expect(access.frequency(rig.records()[0])).toBe(99);
  });
});

describe('a refusal', () => {
  const moduleId = (name) => {
    const alphabet = 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_';
    const id = [...name].reduce((bits, character) => (bits << 6n) | BigInt(alphabet.indexOf(character)), 0n) << 10n;
    return Slice.over(Buffer.from(`81${id.toString(16).padStart(16, '0')}`, 'hex'));
  };
  const keyWith = (type, ...parts) => [byte(type), 'k\n', ...parts];
  const manyFields = Array.from({ length: 14 }, (_, index) => [`f${index}`, 'v']).flat();

  test.each([
    ['key "k\\n" in database 0: unknown type 29', keyWith(29)],
    ["it is a value of the module type 'graphdata'", keyWith(RdbType.Module, moduleId('graphdata'))],
    ["module type 'graphdata'", keyWith(RdbType.Module, moduleId('graphdata'))],
    ["data of the module type 'scdtype00'", [byte(Opcode.ModuleAux), moduleId('scdtype00')]],
    ['unknown type 99 (at offset 13)', keyWith(99)],
    ["database 16, but 'databases' is 16", [byte(Opcode.SelectDb), 16]],
    ['the key occurs twice', [...stringKey('k'), ...stringKey('k')]],
    ['occurs twice', keyWith(RdbType.Set, 2, 'a', 'a')],
    ['occurs twice', keyWith(RdbType.SetListpack, listpack(1, 'a', 1))],
    ['occurs twice', keyWith(RdbType.HashListpack, listpack(...manyFields, 'f3', 'v'))],
    ['occurs twice', keyWith(RdbType.SortedSetListpack, listpack('a', 1, 'a', 2))],
    ['in the middle of an entry', keyWith(RdbType.HashListpack, listpack('a'))],
    ['not a number', keyWith(RdbType.SortedSetListpack, listpack('a', 'nan'))],
    ['not a number', keyWith(RdbType.SortedSet, 1, 'a', -1n)],
    ['invalid expiry', keyWith(RdbType.HashListpackWithExpiry, 0n, listpack('a', 'v', 'soon'))],
    ['damaged intset', keyWith(RdbType.SetIntset, '\x02\0\0\0\x02\0\0\0\x05\0\x04\0')],
    ['elements are announced', keyWith(RdbType.Hash, 2 ** 40)],
    ['unexpected end', keyWith(RdbType.String, 2 ** 30)],
    ['invalid compressed string', keyWith(RdbType.String, Slice.of('\xc3'), 2, 2 ** 30, Slice.of('\0a'))],
  ])('says: %s', (message, parts) => {
    const rig = createRig();
    expect(() => rig.load(fileWith(parts))).toThrow(message);
    expect(rig.flush()).toBe(0);
  });

  test.each([
    ['REDIS0015', "Can't handle RDB format version 15"],
    ['VALKEY081', "Can't handle RDB format version 81"],
    ['*2\r\n$6\r\nS', 'not an RDB file (at offset 0)'],
  ])('names the signature %j', (signature, message) => {
    expect(() => createRig().load(fileWith([], { signature }))).toThrow(message);
  });

  test('follows a changed byte, unless the file has no checksum', () => {
    const changed = (settings) =>
      Buffer.from(fileWith(stringKey('k'), settings).toString('latin1').replace('value', 'valve'), 'latin1');
    expect(() => createRig().load(changed({}))).toThrow('Wrong RDB checksum');
    expect(createRig().load(changed({ hasChecksum: false })).loadedCount).toBe(1);
  });
});

test.each([0, 1, 3000])('the room made for 20,000 announced keys is given up when %i of them stay', (keptCount) => {
  const tableBytes = (isAnnounced) => {
    const rig = createRig();
    const file = fileOf((writer) => {
      if (isAnnounced) writer.resizeDb(20_000, 0);
      for (let index = 0; index < 20_000; index++) {
        if (index >= keptCount) writer.expiry(1);
        writeParts(writer, stringKey(`key:${index}`));
      }
    });
    rig.load(file, { dropsExpiredBeforeMs: 2 });
    rig.run(['SET', 'later', 'value']);
    expect(keysOf(rig).length).toBe(keptCount + 1);
    return rig.core.keyspace.databases[0].data.keys.sizeBytes;
  };
  expect(tableBytes(true)).toBeLessThanOrEqual(3 * tableBytes(false));
});
