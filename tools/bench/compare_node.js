#!/usr/bin/env node
// Times the Node package beside gpu.js, as Markdown tables. Needs polykern, gpu.js@2.24.1 and brain.js on NODE_PATH.
// usage: node compare_node.js [kernels|nets]
const { execFileSync } = require('child_process');
const path = require('path');

const PEER_MODES = ['cpu', 'webasm'];
const ROUNDS = 5;

const linesOf = (script, args, env = {}) => execFileSync(process.execPath, [path.join(__dirname, script), ...args], {
  encoding: 'utf8',
  env: { ...process.env, ...env },
}).trim().split('\n');

const row = (...cells) => console.log(`| ${cells.join(' | ')} |`);
const figure = number => Number(number.toPrecision(3));

function heading(...cells) {
  row(...cells);
  row(...cells.map(() => '---'));
}

/** The peer counts with its faster mode for each kernel. */
function compareKernels() {
  const suite = path.join(__dirname, 'suite.json');
  const timesOf = (library, mode) => linesOf('peer_gpujs.js', [suite, mode, 'cpu', library]).map(line => JSON.parse(line));
  const peers = PEER_MODES.map(mode => timesOf('gpu.js', mode));
  heading('Kernel', 'n', 'polykern, ms', 'gpu.js, ms', 'Ratio');
  const ratios = timesOf('polykern', 'gpu').map(({ kernel, n, ms, error }, index) => {
    if (error) throw new Error(error);
    const peer = Math.min(...peers.map(times => times[index].ms ?? Infinity));
    row(path.parse(kernel).name, n, figure(ms), figure(peer), figure(peer / ms));
    return peer / ms;
  });
  row('Geometric mean', '', '', '', figure(ratios.reduce((a, b) => a * b) ** (1 / ratios.length)));
}

/** Each time is the median of several fresh processes, which take turns. */
function compareNets() {
  const runs = [['polykern', 'gpu', { POLYKERN_CACHE_DIR: '' }], ['polykern', 'gpu'], ['gpu.js', 'cpu']];
  heading('Net', 'polykern, first run, ms', 'With its disk cache, ms', 'gpu.js, ms');
  for (const net of linesOf('brain_nets.js', [])) {
    const time = ([library, mode, env]) => Number(linesOf('brain_nets.js', [library, mode, net], env));
    const rounds = Array.from({ length: ROUNDS }, () => runs.map(time));
    row(net, ...runs.map((_, run) => figure(rounds.map(times => times[run]).sort((a, b) => a - b)[ROUNDS >> 1])));
  }
}

const [only] = process.argv.slice(2);
if (only !== 'nets') compareKernels();
if (only !== 'kernels') compareNets();
