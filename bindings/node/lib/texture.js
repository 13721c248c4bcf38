// A result that stays where it was computed.
'use strict';

const { nest } = require('./arrays');
const { read, readLater, zerosLike } = require('./tensors');

/** Stands for the numbers that a call in the background will put into a texture. */
class Pending {
  #waiting = [];

  /** A promise of their slot, which the caller must release. It gives null if the call fails. */
  slot() {
    return new Promise(resolve => this.#waiting.push(resolve));
  }

  settle(slot) {
    for (const resolve of this.#waiting.splice(0)) resolve(slot?.retain() ?? null);
  }
}

async function arrayLater(texture) {
  const slot = texture.pending ? await texture.pending.slot() : texture.slot.retain();
  if (!slot) throw new Error('the call that was to fill the texture has failed');
  const { shape } = slot.layout;
  return nest(await readLater(slot).finally(() => slot.release()), shape);
}

class Texture {
  /**
   * `texture` is the `Slot` of its tensor, which it takes over, or shares if it is given another `Texture`.
   * `output` has the sizes of the cells, from x on.
   */
  constructor(settings) {
    const { texture, output, kernel } = settings;
    this.texture = null;
    this.output = output;
    this.kernel = kernel;
    this.pending = null;
    /** How many numbers a cell holds, if it holds a row of them, and otherwise 0. */
    this.components = 0;
    this.overwrite(settings instanceof Texture ? settings.slot.retain() : texture);
  }

  /** Takes a slot over, in place of its own. */
  overwrite(slot) {
    const { shape, isImage } = slot.layout;
    this.texture?.release();
    this.texture = slot;
    this.components = shape.length === this.output.length + 1 && !isImage ? shape[shape.length - 1] : 0;
  }

  /** The slot with its present numbers. */
  get slot() {
    if (!this.texture) throw new Error('the texture was destroyed by delete()');
    if (this.pending) throw new Error('a call is overwriting the texture, and has to be awaited first');
    return this.texture;
  }

  get type() {
    return this.components > 0 ? `ArrayTexture(${this.components})` : 'NumberTexture';
  }

  get dimensions() {
    return Int32Array.from([0, 1, 2], axis => this.output[axis] ?? 1);
  }

  get size() {
    const [x, y, z] = this.dimensions;
    return Int32Array.of(x, y * z);
  }

  toArray() {
    if (this.kernel?.constructor.isAsync) return arrayLater(this);
    return nest(read(this.slot), this.slot.layout.shape);
  }

  /** It copies nothing. */
  clone() {
    return new Texture(this);
  }

  clear() {
    this.overwrite(zerosLike(this.slot));
  }

  /** Frees the memory now. The garbage collector would do so later. */
  delete() {
    this.texture?.release();
    this.texture = null;
    this.pending = null;
  }
}

module.exports = { Pending, Texture };
