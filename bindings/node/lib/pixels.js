// RGBA bytes. Exported kernels carry this file's text, so it may use nothing of Node's.
'use strict';

/** A copy, upside down. */
function flipPixels(pixels, width, height) {
  const flipped = pixels.slice();
  const row = 4 * width;
  for (let y = 0; y < height; y++) flipped.set(pixels.subarray(y * row, (y + 1) * row), (height - 1 - y) * row);
  return flipped;
}

/** For a canvas's 2-D context, such as one of the package `canvas`. */
function paint(context, pixels, width, height) {
  const image = context.createImageData(width, height);
  image.data.set(pixels);
  context.putImageData(image, 0, 0);
}

module.exports = { flipPixels, paint };
