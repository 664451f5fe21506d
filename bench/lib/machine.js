import { cpus } from 'node:os';

/** When and where a result was measured. */
export const describeMachine = () => ({
  date: new Date().toISOString().slice(0, 10),
  machine: { cpu: cpus()[0]?.model, cores: cpus().length, node: process.versions.node },
});
