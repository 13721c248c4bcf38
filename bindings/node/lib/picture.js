// What a graphical kernel drew last.
'use strict';

const { flipPixels, paint } = require('./pixels');
const { read } = require('./tensors');

class Picture {
  #slot = null;

  /** Takes the slot of an image over. */
  replace(slot) {
    this.#slot?.release();
    this.#slot = slot;
  }

  /** RGBA bytes, with the top row first unless `flip` is set. */
  pixels(flip) {
    if (!this.#slot) throw new Error('getPixels needs a graphical kernel that has been called');
    const [height, width] = this.#slot.layout.shape;
    const pixels = new Uint8ClampedArray(read(this.#slot).buffer);
    return flip ? flipPixels(pixels, width, height) : pixels;
  }

  /** Gives a canvas the picture's size. */
  fit(canvas) {
    const [height, width] = this.#slot.layout.shape;
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  }

  /** The canvas must have been fitted. */
  paint(canvas) {
    paint(canvas.getContext('2d'), this.pixels(), canvas.width, canvas.height);
  }
}

module.exports = { Picture };
