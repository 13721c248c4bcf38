// Gives a kernel's results the form that they have in gpu.js.
'use strict';

const { nest, sameSizes } = require('./arrays');
const { release } = require('./calls');
const { Picture } = require('./picture');
const { read, readLater } = require('./tensors');
const { Pending, Texture } = require('./texture');

/** Reads a result, and gives its slot up. */
function take(slot) {
  try {
    return { flat: read(slot), shape: slot.layout.shape };
  } finally {
    slot.release();
  }
}

async function takeLater(slot) {
  try {
    return { flat: await readLater(slot), shape: slot.layout.shape };
  } finally {
    slot.release();
  }
}

/** The engine keeps a typed array this small on its heap, and is slow to give it the buffer that views would need. */
const MOST_BYTES_ON_HEAP = 64;

function nested({ flat, shape }) {
  if (shape.length !== 2 || flat.byteLength > MOST_BYTES_ON_HEAP) return nest(flat, shape);
  const rows = new Array(shape[0]);
  for (let y = 0; y < rows.length; y++) rows[y] = flat.slice(y * shape[1], (y + 1) * shape[1]);
  return rows;
}

/** A kernel map has `properties`, and gives an object. */
function gathered(values, properties) {
  if (!properties) return values[0];
  const results = { result: values[0] };
  for (let index = 0; index < properties.length; index++) results[properties[index]] = values[index + 1];
  return results;
}

/**
 * With `pipeline` and without `immutable`, each call overwrites the results of the one before. Programs rely on that
 * when they pass the same two textures back and forth.
 */
class Results {
  #kernel;
  #previous = [];
  #calls = 0;
  #drawnBy = 0;
  #recycledBy = 0;
  picture = new Picture();

  constructor(kernel) {
    this.#kernel = kernel;
  }

  /** The textures that the next call will overwrite. */
  get textures() {
    return this.#previous.filter(result => result instanceof Texture);
  }

  /** Takes the slots over. `build` is the `Program`'s. The other arguments describe a call that was made earlier. */
  ofTensors(slots, build, call = ++this.#calls, pipeline = this.#kernel.pipeline, recycles = this.#recycles) {
    if (build.graphical) {
      if (call > this.#drawnBy) this.#draw(slots[0], call);
      if (!pipeline) return release(slots);
    }
    for (let index = 0; index < slots.length; index++) {
      slots[index] =
        recycles && call === this.#calls
          ? this.#recycled(slots[index], build.output, index)
          : new Texture({ texture: slots[index], output: build.output, kernel: this.#kernel });
    }
    return gathered(slots, build.properties);
  }

  /** The same for a call in the background, which `start` makes. It is given what to do with the slots. */
  ofTensorsLater(build, start) {
    const call = ++this.#calls;
    const described = [call, this.#kernel.pipeline, this.#recycles];
    const claims = [];
    const settle = slots =>
      claims.splice(0).forEach(([texture, pending], index) => {
        pending.settle(slots?.[index]);
        // Calls in the background end in their order, but a plain call may have overtaken this one.
        if (slots && texture.pending && call > this.#recycledBy) texture.overwrite(slots[index].retain());
        if (texture.pending === pending) texture.pending = null;
      });
    const outcome = start(slots => {
      settle(slots);
      return this.ofTensors(slots, build, ...described);
    });
    if (this.#recycles) {
      this.#previous.forEach((texture, index) => {
        if (!texture.texture || !sameSizes(texture.output, build.output)) return;
        texture.pending = new Pending();
        claims[index] = [texture, texture.pending];
      });
    }
    return outcome.finally(() => settle(null));
  }

  /** Each is `{ flat, shape }`. */
  ofArrays(arrays, build) {
    const recycles = this.#recycles && this.#kernel.constructor.mode === 'cpu';
    return gathered(arrays.map(recycles ? (array, index) => this.#refilled(array, index) : nested), build.properties);
  }

  async ofArraysLater(slots, build) {
    return gathered((await Promise.all(slots.map(takeLater))).map(nested), build.properties);
  }

  get #recycles() {
    return this.#kernel.pipeline && !this.#kernel.immutable;
  }

  #draw(slot, call) {
    const { canvas, paintsCanvas } = this.#kernel;
    this.#drawnBy = call;
    this.picture.replace(slot.retain());
    if (canvas) this.picture.fit(canvas);
    if (paintsCanvas) this.picture.paint(canvas);
  }

  /** For the latest call. Puts the slot into the previous texture, if that still exists and has these sizes. */
  #recycled(slot, output, index) {
    const previous = this.#previous[index];
    this.#recycledBy = this.#calls;
    if (!previous?.texture || !sameSizes(previous.output, output)) {
      return (this.#previous[index] = new Texture({ texture: slot, output, kernel: this.#kernel }));
    }
    previous.overwrite(slot);
    previous.pending = null;
    return previous;
  }

  #refilled({ flat, shape }, index) {
    const previous = this.#previous[index];
    const fits = previous?.flat?.constructor === flat.constructor && previous.flat.length === flat.length;
    if (!fits || !sameSizes(previous.shape, shape)) {
      return (this.#previous[index] = { flat, shape, rows: nest(flat, shape) }).rows;
    }
    previous.flat.set(flat);
    // The program may have moved the rows.
    return shape.length > 1 ? Object.assign(previous.rows, nest(previous.flat, shape)) : previous.rows;
  }
}

module.exports = { Results, gathered, take };
