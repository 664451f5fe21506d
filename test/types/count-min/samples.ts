export const samples = {
  small: (key) => [
    ['CMS.INITBYDIM', key, 20, 3],
    ['CMS.INCRBY', key, 'a', 5],
  ],
  'saved in pieces': (key) => [
    ['CMS.INITBYDIM', key, 70_000, 4],
    ['CMS.INCRBY', key, 'a', 5],
  ],
};

export const changes = (key, step) => [
  ['CMS.INCRBY', key, `new${step}`, step],
  ...(step === 2 ? [['CMS.MERGE', key, 1, key, 'WEIGHTS', 2]] : []),
];
