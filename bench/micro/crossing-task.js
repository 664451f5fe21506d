/** What the other thread does with a batch of requests, where they arrive as JavaScript values. */
export default (requests) => requests.map(([, key]) => key);
