import { expect, test } from 'vitest';
import { Slice } from '../../src/bytes/slice.ts';
import { xxh3 } from '../../src/bytes/xxh3.ts';

const unaligned = Slice.of(`-${'The quick brown fox. '.repeat(300)}`).sub(1);

test.each([
  [0, '2d06800538d394c2'],
  [1, '20948828081ddcb4'],
  [3, '178e97a55c30304f'],
  [4, '3094195fbd46ee2a'],
  [8, '4fdd94d918ebefb3'],
  [9, 'fef27d9106f45256'],
  [16, '4246951ded1f9054'],
  [17, 'a429a74ff039e59b'],
  [33, '4bd8804f4cf59ce9'],
  [128, 'c5f765c91a218f50'],
  [129, 'e715feb248f6076c'],
  [240, '4ce86b225b419d46'],
  [241, 'f10c6c0e36923e38'],
  [1024, '7eaf8af1e8ffbb14'],
  [1025, 'bec123f7900b7af8'],
  [5000, '33d48ceb169eb025'],
])("%i bytes hash as they do for Redis's DIGEST", (length, digest) => {
  expect(xxh3(unaligned.sub(0, length)).toString(16)).toBe(digest);
});
