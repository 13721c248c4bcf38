// The package shares its process well: with the event loop, with worker threads and with the garbage collector.
'use strict';

const assert = require('node:assert/strict');
const { execFileSync } = require('node:child_process');
const { once } = require('node:events');
const test = require('node:test');
const { Worker } = require('node:worker_threads');
const { GPU } = require('polykern');

const MIB = 1 << 20;

/** Runs a function in a process of its own, where `gpu` is at hand. Gives what it returns. */
function alone(body) {
  const program = `
    const gpu = new (require('polykern').GPU)();
    console.log(JSON.stringify((${body})(gpu)));`;
  return JSON.parse(execFileSync(process.execPath, ['-e', program], { encoding: 'utf8' }));
}

function spin(turns) {
  let x = this.thread.x;
  for (let turn = 0; turn < turns; turn++) x = Math.sin(x) + 1;
  return x;
}

test('the event loop goes on during an awaited call', async () => {
  const gpu = new GPU();
  const kernel = gpu.createKernel(spin, { output: [1] });
  for (const call of [() => kernel.exec(1e6), gpu.createPipeline(() => kernel(1e6))]) {
    let turns = 0;
    let running = true;
    const count = () => running && setImmediate(count, turns++);
    count();
    assert.ok(Math.abs((await call())[0] - 1.93456) < 1e-4);
    running = false;
    assert.ok(turns > 10, `${turns} turns`);
  }
});

test('worker threads compute side by side, and hand their results over', async () => {
  const program = `
    const { parentPort, workerData } = require('node:worker_threads');
    const gpu = new (require('polykern').GPU)();
    const kernel = gpu.createKernel(function (n) { return this.thread.x * n; }, { output: [100000] });
    kernel.exec(kernel(workerData)[1]).then(result => parentPort.postMessage(result, [result.buffer]));`;
  const messages = [1, 2, 3].map(workerData => once(new Worker(program, { eval: true, workerData }), 'message'));
  assert.deepEqual(
    (await Promise.all(messages)).map(([result]) => result[99999]),
    [99999, 199998, 299997],
  );
});

test('a worker may be terminated in the middle of its calls', async () => {
  const program = `
    const kernel = new (require('polykern').GPU)().createKernel(${spin}, { output: [1], pipeline: true });
    for (let call = 0; call < 4; call++) kernel.exec(1e5);
    require('node:worker_threads').parentPort.postMessage(0);
    for (;;) kernel(1000);`;
  for (let round = 0; round < 3; round++) {
    const worker = new Worker(program, { eval: true });
    await once(worker, 'message');
    assert.equal(await worker.terminate(), 1);
  }
});

test('the process may exit in the middle of a call', () => {
  assert.equal(
    alone(gpu => {
      gpu
        .createKernel(
          function (n) {
            return Math.sin(n + this.thread.x);
          },
          { output: [1 << 22] },
        )
        .exec(1);
      console.log(1);
      process.exit();
    }),
    1,
  );
});

test('a loop that deletes nothing and never yields keeps its memory bounded', () => {
  const { last, peak } = alone(gpu => {
    const next = gpu.createKernel(
      function (a) {
        return a[this.thread.x] + this.constants.one[0];
      },
      { output: [1 << 20], pipeline: true, immutable: true },
    );
    const one = new Float32Array(1 << 18).fill(1);
    let texture = new Float32Array(1 << 20);
    for (let call = 0; call < 600; call++) texture = next.setConstants({ one })(texture);
    return { last: texture.toArray()[5], peak: process.resourceUsage().maxRSS * 1024 };
  });
  assert.equal(last, 600);
  assert.ok(peak < 600 * MIB, `${peak / MIB} MiB, of 3000 that were allocated`);
});

test('typed arrays are not copied on cpu', () => {
  const growth = alone(gpu => {
    const length = 32 << 20;
    const kernel = new gpu.constructor({ mode: 'cpu' }).createKernel(function (a) {
      return a[this.thread.x] + 1;
    });
    const numbers = new Float32Array(length).fill(1);
    const before = process.memoryUsage.rss();
    return kernel(numbers)[length - 1] === 2 && process.resourceUsage().maxRSS * 1024 - before;
  });
  // The result takes 128 MiB, and the compiler some more.
  assert.ok(growth > 128 * MIB && growth < 224 * MIB, `${growth / MIB} MiB`);
});
