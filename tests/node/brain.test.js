// brain.js, as npm has it, learns with the package installed as its gpu.js.
'use strict';

const assert = require('node:assert/strict');
const test = require('node:test');

const { FeedForward, NeuralNetworkGPU, layer } = require('brain.js');

/** brain.js draws its first weights from Math.random. */
function seedRandom(context) {
  let state = 2463534242;
  context.mock.method(Math, 'random', () => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (state >>> 0) / 2 ** 32;
  });
}

/** A sample for each pattern of three bits. */
const samplesOf = answer =>
  Array.from({ length: 8 }, (_, pattern) => {
    const input = [pattern & 1, (pattern >> 1) & 1, pattern >> 2];
    return { input, output: answer(...input) };
  });

/** The two bits of the sum. No net without a hidden layer can learn the lower one. */
const adder = samplesOf((a, b, carry) => [(a + b + carry) & 1, (a + b + carry) >> 1]);

test("brain.js's gpu.js is this package", () => {
  const found = require.resolve('gpu.js/package.json', { paths: [require.resolve('brain.js')] });
  assert.equal(require(found).name, 'polykern');
});

test('NeuralNetworkGPU learns to add three bits, and the net that it saves can too', context => {
  seedRandom(context);
  const net = new NeuralNetworkGPU({ hiddenLayers: [8] });
  net.train(adder, { iterations: 400, learningRate: 0.9, momentum: 0.5, errorThresh: 1e-9 });
  const loaded = new NeuralNetworkGPU().fromJSON(net.toJSON());
  for (const { input, output } of adder) {
    assert.deepEqual(Array.from(net.run(input), Math.round), output);
    assert.deepEqual(Array.from(loaded.run(input), Math.round), output);
  }
});

test('FeedForward learns to choose between two bits by a third', context => {
  seedRandom(context);
  const samples = samplesOf((a, b, choice) => [choice ? b : a]);
  const net = new FeedForward({
    inputLayer: () => layer.input({ height: 3 }),
    hiddenLayers: [6, 1].map(height => below => layer.feedForward({ height }, below)),
    outputLayer: below => layer.target({ height: 1 }, below),
    praxisOpts: { decayRate: 0.99 },
  });
  net.train(samples, { iterations: 300, errorThresh: 1e-9 });
  for (const { input, output } of samples) assert.equal(Math.round(net.run(input)[0][0]), output[0]);
});
