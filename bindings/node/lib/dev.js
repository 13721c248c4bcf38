// The `dev` mode. It calls the program's own function for each cell, so closures, console.log and breakpoints work.
'use strict';

const { alias } = require('./alias');
const { countOf, flatten, nest, shapeOf } = require('./arrays');
const { Kernel } = require('./kernel');
const { flipPixels } = require('./pixels');
const { checkedOutput, outputFrom } = require('./program');
const { gathered } = require('./results');

/** An `Input` or a `Texture` becomes nested arrays. */
const readable = value => (typeof value?.toArray === 'function' ? value.toArray() : value);

/** Runs `work` with some more global names, since nothing else can add to the scope of a function that exists. */
function withGlobals(globals, work) {
  const before = [...globals.keys()].map(name => [name, Object.getOwnPropertyDescriptor(globalThis, name)]);
  for (const [name, value] of globals) Reflect.defineProperty(globalThis, name, { value, configurable: true });
  try {
    return work();
  } finally {
    for (const [name, descriptor] of before) {
      if (descriptor) Reflect.defineProperty(globalThis, name, descriptor);
      else delete globalThis[name];
    }
  }
}

/** One result. The first value decides whether its cells are numbers or arrays, and a cell without a value is 0. */
class Cells {
  #flat = null;
  #cellShape = [];

  constructor(output, Float) {
    this.output = output;
    this.Float = Float;
  }

  /** Gives the value back. */
  set(cell, value) {
    if (value === undefined) return value;
    if (!this.#flat) this.#cellShape = shapeOf(value);
    const count = countOf(this.#cellShape);
    this.#flat ??= new this.Float(countOf(this.output) * count);
    try {
      flatten([value], [1, ...this.#cellShape], this.#flat, cell * count);
    } catch (cause) {
      throw new TypeError('all cells must return numbers, or all arrays of one shape', { cause });
    }
    return value;
  }

  toArray() {
    const shape = [...this.output].reverse().concat(this.#cellShape);
    return nest(this.#flat ?? new this.Float(countOf(shape)), shape);
  }
}

class DevKernel extends Kernel {
  static mode = 'dev';
  static backend = 'reference';
  static hasTextures = false;

  #function;
  #picture = null;

  constructor(source, settings) {
    super(source, settings);
    this.#function = typeof source === 'function' ? source : null;
  }

  /** Nothing is compiled. */
  build() {}

  compute(args) {
    const output = checkedOutput(this.output ?? outputFrom(args), this.graphical);
    const [width, height = 1, depth = 1] = output;
    const thread = { x: 0, y: 0, z: 0 };
    const pixels = new Uint8ClampedArray(this.graphical ? width * height * 4 : 0);
    const self = {
      thread,
      output: { x: width, y: height, z: depth },
      constants: Object.fromEntries(Object.entries(this.constants ?? {}).map(([key, value]) => [key, readable(value)])),
      color: (r, g, b, a = 1) => {
        if (!this.graphical) throw new Error(`${this.label}: this.color needs a graphical kernel`);
        pixels.set(
          [r, g, b, a].map(part => Math.floor(part * 255)),
          ((height - 1 - thread.y) * width + thread.x) * 4,
        );
      },
    };

    let cell = 0;
    const parts = this.subKernels ?? [];
    const results = Array.from({ length: 1 + parts.length }, () => new Cells(output, this.Float));
    const bound = ({ name, source }) => alias(name, source).bind(self);
    const helpers = new Map(this.functions.filter(({ name }) => name).map(helper => [helper.name, bound(helper)]));
    parts.forEach((part, index) => {
      const helper = bound(part);
      helpers.set(part.name, (...values) => results[index + 1].set(cell, helper(...values)));
    });

    // The closure of a kernel map would lead its calls past the helpers that keep their values.
    const main = (parts.length === 0 && this.#function) || alias('$kernel', this.source);
    const values = args.map(readable);
    withGlobals(helpers, () => {
      for (const count = countOf(output); cell < count; cell++) {
        thread.x = cell % width;
        thread.y = Math.floor(cell / width) % height;
        thread.z = Math.floor(cell / (width * height));
        results[0].set(cell, main.apply(self, values));
      }
    });
    const properties = this.subKernels?.map(({ property }) => property);
    if (!this.graphical)
      return gathered(
        results.map(cells => cells.toArray()),
        properties,
      );
    this.#picture = { pixels, width, height };
  }

  async computeLater(args) {
    return this.compute(args);
  }

  getPixels(flip = false) {
    if (!this.#picture) return super.getPixels(flip);
    const { pixels, width, height } = this.#picture;
    return flip ? flipPixels(pixels, width, height) : pixels.slice();
  }
}

module.exports = { DevKernel };
