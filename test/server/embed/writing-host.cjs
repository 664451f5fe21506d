// Counts in a database, prints each count once it is acknowledged, and ends in the given way without closing.
const { writeSync } = require('node:fs');
const { open } = require('redthread');

const [dir, ending] = process.argv.slice(2);
const LAST = 300;
const endings = {
  return() {},
  exit: () => process.exit(),
  throw() {
    throw new Error('Planted');
  },
  kill: () => process.kill(process.pid, 'SIGKILL'),
};

async function main() {
  const db = await open(dir);
  await (await db.subscribe('news', () => {})).unsubscribe();
  // Nothing but this call keeps the process alive meanwhile.
  await db.call('BLPOP', 'none', 0.01);
  let count = 0;
  for (let done = 0; done < LAST; done++) count = await db.call('INCR', 'n');
  writeSync(1, `count ${count}\n`);
  endings[ending]();
}

main();
