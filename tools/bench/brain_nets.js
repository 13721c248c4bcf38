#!/usr/bin/env node
// Times the training of one brain.js net, from its first kernel's compilation on. Needs brain.js on NODE_PATH.
// usage: node brain_nets.js PACKAGE MODE NET     prints the milliseconds
//        node brain_nets.js                      prints the nets' names
const Module = require('module');

const bits = Array.from({ length: 4 }, (_, i) => ({ input: [i & 1, i >> 1], output: [+(i === 1 || i === 2)] }));

/** Each class has a stripe pattern of its own. */
const stripes = (inputs, outputs, count) => Array.from({ length: count }, (_, sample) => ({
  input: Array.from({ length: inputs }, (_, i) => (i % (2 + (sample % outputs)) === 0 ? 0.7 : 0) + 0.3 * Math.random()),
  output: Array.from({ length: outputs }, (_, label) => +(label === sample % outputs)),
}));

const dense = (kind, hidden) => brain => new brain[kind]({ hiddenLayers: [hidden], learningRate: 0.1 });

const layered = (inputs, hidden) => ({ FeedForward, layer }) => new FeedForward({
  inputLayer: () => layer.input({ height: inputs }),
  hiddenLayers: [hidden, 1].map(height => below => layer.feedForward({ height }, below)),
  outputLayer: below => layer.target({ height: 1 }, below),
});

/** The net, its samples, and the number of epochs. */
const NETS = {
  'NeuralNetworkGPU 2-4-1': [dense('NeuralNetworkGPU', 4), bits, 5000],
  'NeuralNetworkGPU 16-16-4': [dense('NeuralNetworkGPU', 16), stripes(16, 4, 32), 100],
  'FeedForward 2-4-1': [layered(2, 4), bits, 3000],
  'FeedForward 16-16-1': [layered(16, 16), stripes(16, 1, 32), 50],
  'NeuralNetworkGPU 256-256-10': [dense('NeuralNetworkGPU', 256), stripes(256, 10, 40), 30],
  'NeuralNetwork 256-256-10': [dense('NeuralNetwork', 256), stripes(256, 10, 40), 30],
};

/** brain.js, with another package as its gpu.js, and with one mode for every GPU. */
function brainOn(library, mode) {
  const api = require(library);
  const GPU = class extends api.GPU {
    constructor() {
      super({ mode });
    }
  };
  const load = Module._load;
  Module._load = (name, ...rest) => (name === 'gpu.js' ? { ...api, GPU } : load(name, ...rest));
  return require('brain.js');
}

const [library, mode, name] = process.argv.slice(2);
if (name) {
  const [make, samples, iterations] = NETS[name];
  const net = make(brainOn(library, mode));
  const start = performance.now();
  net.train(samples, { iterations, errorThresh: 1e-30 });
  console.log(performance.now() - start);
} else {
  console.log(Object.keys(NETS).join('\n'));
}
