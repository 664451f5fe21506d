/**
 * Commands and categories that Redis or Valkey has. Their users' ACL rules and `rename-command` lines name them, most
 * often to deny them, and must not stop a start where redthread lacks one. Any other unknown name is refused, since a
 * misspelt denial would leave a command open.
 */

/** By what the names begin with. */
const COMMANDS = {
  '': 'clusterscan host: post stralgo',
  'client|': 'import-source',
  'cluster|': 'cancelslotmigrations getslotmigrations migrateslots',
  'module|': 'load loadex unload',
};
const NAMES = new Set(Object.entries(COMMANDS).flatMap(([start, ends]) => ends.split(' ').map((end) => start + end)));
/** Those that the modules of Redis 8 have for their own use, or for debugging. */
const MODULE_COMMAND = /^(?:_?ft|search|timeseries)\.[a-z_.]+(?:\|[a-z_]+)?$/;

/** Takes "command", "container|subcommand" or "@category", in lower case. */
export function existsElsewhere(name: string): boolean {
  return NAMES.has(name) || MODULE_COMMAND.test(name);
}
