// The documents and queries of the suite `search`, each in redthread's terms and in Orama's.
import { uniformSource, vectorSource } from '../lib/made-up.js';

const VOCABULARY_SIZE = 50_000;
const SYLLABLES = [...'bdfgklmnprtvz'].flatMap((consonant) => [...'aou'].map((vowel) => consonant + vowel));
const CATEGORY_COUNT = 100;
/** So many documents share a model, a seller and a day, however many there are. */
const GROUP_SIZE = 10;
const DIMENSIONS = 128;
const LATENT_DIMENSIONS = 24;

/** All have one length, because Orama takes every term for a prefix. */
function wordOf(number) {
  const syllableAt = (place) => SYLLABLES[Math.floor(number / SYLLABLES.length ** place) % SYLLABLES.length];
  return [0, 1, 2, 3].map(syllableAt).join('');
}

const WORDS = Array.from({ length: VOCABULARY_SIZE }, (_, rank) => wordOf(rank));
const modelOf = (group) => `x${wordOf(group)}`;
const blobOf = (vector) => Buffer.from(vector.buffer);

const products = {
  schema: 'title TEXT body TEXT category TAG seller TAG price NUMERIC day NUMERIC',
  oramaSchema: { title: 'string', body: 'string', category: 'enum', seller: 'enum', price: 'number', day: 'number' },
  source(count) {
    const uniform = uniformSource();
    const below = (limit) => Math.floor(uniform() * limit);
    // By Zipf's law, without the ranks that would be stop words.
    const word = () => WORDS[Math.floor(20 * (VOCABULARY_SIZE / 20) ** uniform())];
    const words = (length) => Array.from({ length }, word).join(' ');
    const group = () => below(count / GROUP_SIZE);
    const document = () => ({
      title: `${words(4)} ${modelOf(group())}`,
      body: words(20),
      category: `c${below(CATEGORY_COUNT)}`,
      seller: `s${group()}`,
      price: below(100_000) / 100,
      day: group(),
    });
    return { document, below, group };
  },
  queries: {
    'tag, 10 matches'({ group }) {
      const seller = `s${group()}`;
      return [[`@seller:{${seller}}`], { where: { seller: { eq: seller } } }];
    },
    'tag, 1%'({ below }) {
      const category = `c${below(CATEGORY_COUNT)}`;
      return [[`@category:{${category}}`], { where: { category: { eq: category } } }];
    },
    'range, 10 matches'({ group }) {
      const day = group();
      return [[`@day:[${day} ${day}.5]`], { where: { day: { between: [day, day + 0.5] } } }];
    },
    'range, 5%'({ below }) {
      const min = below(950);
      return [[`@price:[${min} ${min + 50}]`], { where: { price: { between: [min, min + 50] } } }];
    },
    'word, 10 matches'({ group }) {
      const term = modelOf(group());
      return [[term], { term }];
    },
    'word, 10%'({ below }) {
      const term = WORDS[25 + below(10)];
      return [[term], { term }];
    },
    'either of two words, 3%'({ below }) {
      const terms = [WORDS[150 + below(50)], WORDS[200 + below(50)]];
      return [[terms.join('|')], { term: terms.join(' ') }];
    },
    'rare word in a wide range'({ group }) {
      const term = modelOf(group());
      return [[`${term} @price:[100 900]`], { term, where: { price: { between: [100, 900] } } }];
    },
    'word and tag, sorted'({ below }) {
      const [term, category] = [WORDS[25 + below(10)], `c${below(CATEGORY_COUNT)}`];
      const orama = { term, where: { category: { eq: category } }, sortBy: { property: 'price' } };
      return [[`${term} @category:{${category}}`, 'SORTBY', 'price'], orama];
    },
  },
};

function nearest(filter, where, vector) {
  const ours = [`${filter}=>[KNN 10 @embedding $v]`, 'PARAMS', 2, 'v', blobOf(vector), 'RETURN', 1, 'category'];
  return [ours, { mode: 'vector', vector: { value: vector, property: 'embedding' }, similarity: 0, where }];
}

const vectors = {
  schema: `category TAG embedding VECTOR HNSW 6 TYPE FLOAT32 DIM ${DIMENSIONS} DISTANCE_METRIC COSINE`,
  oramaSchema: { category: 'enum', embedding: `vector[${DIMENSIONS}]` },
  isApproximate: true,
  source() {
    const uniform = uniformSource();
    const vector = vectorSource(DIMENSIONS, LATENT_DIMENSIONS);
    const category = () => `c${Math.floor(uniform() * 10)}`;
    return { document: () => ({ category: category(), embedding: vector() }), vector, category };
  },
  queries: {
    'KNN 10': ({ vector }) => nearest('*', undefined, vector()),
    'KNN 10 among 10%'({ vector, category }) {
      const eq = category();
      return nearest(`@category:{${eq}}`, { category: { eq } }, vector());
    },
  },
};

export const COLLECTIONS = { products, vectors };

export function fieldsOf(document) {
  return Object.entries(document).flatMap(([name, value]) => [name, value.buffer ? blobOf(value) : value]);
}
