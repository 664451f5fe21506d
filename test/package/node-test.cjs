const { test } = require('node:test');
const redthread = require('redthread');
const exercise = require('./exercise.cjs');

test('it embeds through require, under fake timers', (t) => {
  t.mock.timers.enable();
  return exercise(redthread);
});
