#!/usr/bin/env node
// Times a suite's kernels in gpu.js, unchanged. Needs `npm install gpu.js@2.24.1` on NODE_PATH.
// usage: node peer_gpujs.js SUITE.json cpu|webasm|webgpu|gpu [cpu|gpu sizes] [PACKAGE in place of gpu.js]
// Prints one JSON line a kernel: the median time of a call, in the mode's fastest documented form
// (threads for webasm; inputs and output resident on the device for webgpu).
const fs = require('fs');
const path = require('path');

const [suitePath, mode, size = mode === 'webgpu' ? 'gpu' : 'cpu', library = 'gpu.js'] = process.argv.slice(2);
const { GPU, input } = require(library);
const resident = mode === 'webgpu';

async function openDevice() {
  const { create, globals } = await import(require.resolve('webgpu'));
  Object.assign(globalThis, globals);
  globalThis.navigator = { gpu: create([]) };
  // gpu.js assigns this handler; the Node binding's setter throws.
  const { GPUAdapter } = globals;
  const requestDevice = GPUAdapter.prototype.requestDevice;
  GPUAdapter.prototype.requestDevice = async function (options) {
    const device = await requestDevice.call(this, options);
    return Object.defineProperty(device, 'onuncapturederror', { value: null, writable: true });
  };
  const { WebGPUContext } = require('gpu.js/src/backend/web-gpu/context');
  return (await WebGPUContext.acquire()).device;
}

function nested(data, [rows, ...rest]) {
  if (rest.length === 0) return data;
  const size = data.length / rows;
  return Array.from({ length: rows }, (_, row) => nested(data.subarray(row * size, (row + 1) * size), rest));
}

async function randomArray(gpu, shape) {
  const data = new Float32Array(shape.reduce((a, b) => a * b)).map(Math.random);
  if (mode === 'cpu') return nested(data, shape);
  const extent = [...shape].reverse();
  const value = shape.length > 1 ? input(data, extent) : data;
  if (!resident) return value;
  const cell = 'a' + ['z', 'y', 'x'].slice(-shape.length).map(axis => `[this.thread.${axis}]`).join('');
  return gpu.createKernel(`function (a) { return ${cell}; }`, { output: extent, pipeline: true })(value);
}

async function measure(entry, device) {
  const n = entry.n[size];
  const sized = list => list.map(d => (d === 'n' ? n : d));
  const gpu = new GPU({ mode });
  const source = fs.readFileSync(path.join(path.dirname(suitePath), entry.kernel), 'utf8');
  const settings = { output: sized(entry.output), constants: { n }, loopMaxIterations: 1e6,
                     pipeline: resident, asyncMode: mode.startsWith('web') };
  const args = [];
  for (const arg of entry.args) args.push(arg.random ? await randomArray(gpu, sized(arg.random)) : arg);
  const pair = [gpu.createKernel(source, settings), gpu.createKernel(source, settings)];

  let call = () => pair[0](...args);
  if (entry.steps && ['webasm', 'gpu'].includes(mode)) {
    const plan = gpu.createPipeline(u => { for (let s = 0; s < entry.steps; s++) u = pair[0](u); return u; });
    call = () => plan(args[0]);
  } else if (entry.steps) {
    call = async () => { let u = args[0]; for (let s = 0; s < entry.steps; s++) u = await pair[s % 2](u); };
  }
  const timed = async repeats => {
    const start = performance.now();
    for (let i = 0; i < repeats; i++) await call();
    if (device) await device.queue.onSubmittedWorkDone();
    return (performance.now() - start) / repeats;
  };
  const first = await timed(1);
  const times = [];
  for (let i = 0; i < 3; i++) times.push(await timed(resident ? 10 : 1));
  const ran = pair[0].kernel.constructor.mode;
  await gpu.destroy();
  return { kernel: entry.kernel, peer: `${library} ${ran}`, n, ms: +times.sort((a, b) => a - b)[1].toFixed(3), first_ms: +first.toFixed(1) };
}

(async () => {
  const device = resident ? await openDevice() : null;
  for (const entry of JSON.parse(fs.readFileSync(suitePath, 'utf8'))) {
    console.log(JSON.stringify(await measure(entry, device).catch(e => ({ kernel: entry.kernel, error: e.message }))));
  }
  process.exit(0);
})();
