// What a graphical kernel drew last.
'use strict';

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
    const { buffer } = read(this.#slot);
    const pixels = new Uint8ClampedArray(buffer);
    if (flip) {
      // Reversing all pixels, and then those of each row, reverses the rows.
      const words = new Uint32Array(buffer).reverse();
      const width = this.#slot.layout.shape[1];
      for (let start = 0; start < words.length; start += width) words.subarray(start, start + width).reverse();
    }
    return pixels;
  }

  /** Gives a canvas the picture's size. */
  fit(canvas) {
    const [height, width] = this.#slot.layout.shape;
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  }

  /** For a canvas with a 2-D context, such as one of the package `canvas`. */
  paint(canvas) {
    const context = canvas.getContext('2d');
    const image = context.createImageData(canvas.width, canvas.height);
    image.data.set(this.pixels());
    context.putImageData(image, 0, 0);
  }
}

module.exports = { Picture };
