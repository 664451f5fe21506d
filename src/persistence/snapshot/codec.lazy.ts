/** The core needs these only once it has a writer. */
export { encodeMessage, outcomeReader } from './codec.ts';
