// A result that stays where it was computed.
'use strict';

const { nest } = require('./arrays');
const { read, readLater, zerosLike } = require('./tensors');

class Texture {
  /** `texture` is the `Slot` of its tensor, which it takes over. `output` has the sizes of the cells, from x on. */
  constructor({ texture, output, kernel }) {
    this.texture = texture;
    this.output = output;
    this.kernel = kernel;
  }

  /** The slot, for as long as the texture has not been deleted. */
  get slot() {
    if (!this.texture) throw new Error('the texture was destroyed by delete()');
    return this.texture;
  }

  /** How many numbers a cell holds, if it holds a row of them, and otherwise 0. */
  get components() {
    const { shape, isImage } = this.slot.layout;
    return shape.length === this.output.length + 1 && !isImage ? shape[shape.length - 1] : 0;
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
    const { slot } = this;
    const { shape } = slot.layout;
    if (this.kernel?.constructor.isAsync) return readLater(slot).then(flat => nest(flat, shape));
    return nest(read(slot), shape);
  }

  /** It copies nothing. */
  clone() {
    return new Texture({ texture: this.slot.retain(), output: this.output, kernel: this.kernel });
  }

  clear() {
    const { slot } = this;
    this.texture = zerosLike(slot);
    slot.release();
  }

  /** Frees the memory now. The garbage collector would do so later. */
  delete() {
    this.texture?.release();
    this.texture = null;
  }
}

module.exports = { Texture };
