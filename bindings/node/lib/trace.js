// Records the kernel calls that a pipeline's function makes.
'use strict';

const { isDeepStrictEqual } = require('node:util');
const { release } = require('./calls');
const { hostArrayOf } = require('./host-arrays');
const { Program } = require('./program');
const { Texture } = require('./texture');

/** What each handle stands for: its `trace`, its `origin` and its `index` there, and a `standIn` of the same type. */
const meanings = new WeakMap();

class PipelineHandle {}

const GUARD = {
  get(target, key) {
    const use = key === Symbol.toPrimitive ? 'used in arithmetic or conditions' : 'read';
    throw new Error(`pipeline intermediate results cannot be ${use} during orchestration`);
  },
  set() {
    throw new Error('pipeline intermediate results cannot be changed during orchestration');
  },
};

class Trace {
  /** The trace that kernel calls go to. */
  static current = null;

  /** Each has a `callee`, and `inputs` as `{ origin, index }`. The origins are 'argument', 'captured' and 'step'. */
  steps = [];
  /** The inputs of the origin 'argument'. Each has an argument's `index`, and the `Float` to read it in. */
  uses = [];
  /** The values that the function itself gave to kernels, as they were then. */
  captured = [];
  #capturedBefore = new Map();
  #programs = new Map();
  #held = [];
  #device;

  constructor(device) {
    this.#device = device;
  }

  /** Calls the function with handles that stand for values like these, and gives what it returns. */
  run(body, self, examples) {
    const { random } = Math;
    const outer = Trace.current;
    Trace.current = this;
    Math.random = () => {
      throw new Error('Math.random() is not allowed during pipeline orchestration, since it would be drawn only once');
    };
    try {
      return body.apply(
        self,
        examples.map((example, index) => this.#handle('argument', index, example)),
      );
    } finally {
      Math.random = random;
      Trace.current = outer;
    }
  }

  /** Undefined for a value that is no handle. */
  meaningOf(value) {
    const meaning = meanings.get(value);
    if (meaning && meaning.trace !== this) throw new Error('this handle belongs to a different trace of a pipeline');
    return meaning;
  }

  /** Where a handle's value comes from. An argument is read once for each precision in which it is used. */
  sourceOf({ origin, index }, Float) {
    if (origin === 'step') return { origin, index };
    const known = this.uses.findIndex(use => use.index === index && use.Float === Float);
    return { origin, index: known >= 0 ? known : this.uses.push({ index, Float }) - 1 };
  }

  /** Gives a handle for the call's result. */
  record(kernel, args) {
    if (kernel.graphical) throw new Error('graphical kernels are not supported inside pipelines');
    if (kernel.subKernels?.length) throw new Error('kernel maps are not supported inside pipelines');
    if (!kernel.output) throw new Error('kernels called inside a pipeline must have a fixed output size');
    const known = args.map(value => this.meaningOf(value));
    const standIns = args.map((value, index) => (known[index] ? known[index].standIn : value));
    const { callee, output } = this.#programOf(kernel).buildFor(standIns);
    const slot = callee.predict(standIns);
    const inputs = args.map((value, index) => {
      return known[index] ? this.sourceOf(known[index], callee.Float) : this.#capture(value, callee, index);
    });
    this.#held.push(slot, callee.slot.retain());
    return this.#handle('step', this.steps.push({ callee, inputs }) - 1, new Texture({ texture: slot, output }));
  }

  /** Gives up all but what was captured. */
  finish() {
    release(this.#held);
    for (const programs of this.#programs.values()) for (const program of programs.values()) program.release();
  }

  /** A pipeline keeps each kernel as it was at its call, whatever becomes of the kernel's settings. */
  #programOf(kernel) {
    if (!this.#programs.has(kernel)) this.#programs.set(kernel, new Map());
    const programs = this.#programs.get(kernel);
    const key = `${kernel.revision} ${kernel.constantsRevision} ${kernel.output}`;
    if (!programs.has(key)) programs.set(key, new Program(kernel, this.#device));
    return programs.get(key);
  }

  /** A value that many steps read is kept once, unless it changed between them. */
  #capture(value, callee, position) {
    const key = value instanceof Texture ? value.texture : value;
    const array = callee.blaming(position, () => hostArrayOf(value, callee.Float));
    const content = array ? [array.shape, callee.blaming(position, () => array.flat().slice())] : key;
    const before = this.#capturedBefore.get(key);
    if (before && isDeepStrictEqual(before.content, content)) return before;
    const input = { origin: 'captured', index: this.captured.push(callee.keep(value, position)) - 1, content };
    this.#capturedBefore.set(key, input);
    return input;
  }

  #handle(origin, index, standIn) {
    const handle = new Proxy(new PipelineHandle(), GUARD);
    meanings.set(handle, { trace: this, origin, index, standIn });
    return handle;
  }
}

module.exports = { Trace };
