/** Which runtime this is, for the few differences that no feature shows. */
const { bun, deno, node } = process.versions;

export const RUNTIME = bun ? 'Bun' : deno ? 'Deno' : 'Node';
export const RUNTIME_VERSION = bun ?? deno ?? node;
