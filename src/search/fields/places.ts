import { Slice } from '../../bytes/slice.ts';
import { CommandError } from '../../core/command/errors.ts';
import { parseDouble } from '../../numbers/double.ts';
import { LATITUDES, LONGITUDES, type Point, scoreOfPoint } from '../../types/sorted-set/geo/geohash.ts';

const MAX_PLACE_BYTES = 128;
const PLACE = /^\s*([^\s,]+)(?:\s*,\s*|\s+)([^\s,]+)\s*$/;

function isOnMap({ longitude, latitude }: Point): boolean {
  return LONGITUDES.contains(longitude) && LATITUDES.contains(latitude);
}

/** Of "longitude,latitude". */
export function geohashOfPlace(text: Slice): number {
  const [, ...numbers] = (text.length <= MAX_PLACE_BYTES && PLACE.exec(text.toString())) || [];
  const [longitude, latitude] = numbers.map((number) => parseDouble(Slice.of(number)));
  if (longitude === undefined || latitude === undefined) throw new CommandError('Invalid geo string');
  if (!isOnMap({ longitude, latitude })) throw new CommandError(`Invalid geo coordinates: ${longitude}, ${latitude}`);
  return scoreOfPoint({ longitude, latitude });
}
