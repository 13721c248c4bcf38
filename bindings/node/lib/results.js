// Gives a kernel's results the form that they have in gpu.js.
'use strict';

const { nest, sameSizes } = require('./arrays');
const { release } = require('./calls');
const { Picture } = require('./picture');
const { read, readLater } = require('./tensors');
const { Texture } = require('./texture');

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
  picture = new Picture();

  constructor(kernel) {
    this.#kernel = kernel;
  }

  /** Takes the slots over. `build` is the `Program`'s. */
  ofTensors(slots, build) {
    if (slots[0].layout.isImage) {
      this.picture.replace(slots[0].retain());
      if (this.#kernel.canvas) this.picture.fit(this.#kernel.canvas);
      if (this.#kernel.paintsCanvas) this.picture.paint(this.#kernel.canvas);
      if (!this.#kernel.pipeline) return release(slots);
    }
    for (let index = 0; index < slots.length; index++) slots[index] = this.#texture(slots[index], build.output, index);
    return gathered(slots, build.properties);
  }

  /** Each is `{ flat, shape }`. */
  ofArrays(arrays, build) {
    return gathered(arrays.map((array, index) => this.#nested(array, index)), build.properties);
  }

  /** The textures that the next call will overwrite. */
  get textures() {
    return this.#previous.filter(result => result instanceof Texture);
  }

  get #recycles() {
    return this.#kernel.pipeline && !this.#kernel.immutable;
  }

  #texture(slot, output, index) {
    if (!this.#recycles) return new Texture({ texture: slot, output, kernel: this.#kernel });
    const previous = this.#previous[index];
    if (!previous?.texture || !sameSizes(previous.output, output)) {
      return (this.#previous[index] = new Texture({ texture: slot, output, kernel: this.#kernel }));
    }
    previous.texture.release();
    previous.texture = slot;
    return previous;
  }

  #nested({ flat, shape }, index) {
    if (!this.#recycles) return nest(flat, shape);
    const previous = this.#previous[index];
    const fits = previous?.flat?.constructor === flat.constructor && previous.flat.length === flat.length;
    if (fits && sameSizes(previous.shape, shape)) previous.flat.set(flat);
    else this.#previous[index] = { flat, shape, nested: nest(flat, shape) };
    return this.#previous[index].nested;
  }
}

module.exports = { Results, gathered, take, takeLater };
