const redthread = require('redthread');
const exercise = require('./exercise.cjs');

jest.setTimeout(60_000);

test('it embeds in Jest, under fake timers', () => {
  jest.useFakeTimers();
  return exercise(redthread);
});
