import { afterAll, beforeAll, describe } from 'vitest';
import { instantiateKernels } from '../../src/kernels/kernels.ts';

/** Runs a group of tests once with the WebAssembly, and once with the plain loops. */
export function describeBothKernels(define) {
  describe.each(['vectorised', 'plain'])('with the %s kernels', (form) => {
    beforeAll(() => instantiateKernels(form));
    afterAll(() => instantiateKernels('vectorised'));
    define(form);
  });
}
