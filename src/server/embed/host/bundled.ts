/** Imported for its effect: if an application's bundler has taken this code out of the package, threads still start. */
import { carry } from '../../../system/programs.ts';
import { carriedTexts } from './carried.cjs';

if (carriedTexts) carry(carriedTexts);
