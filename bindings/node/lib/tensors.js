// Numbers into and out of the library's tensors, each of which is in a `Slot`. A tensor never changes.
'use strict';

const { inBackground } = require('./background');
const frame = require('./frame');
const native = require('./native');
const { Slot } = require('./slots');

/** Notes the layout of a slot that has just been filled. */
function described(slot) {
  frame.begin();
  native.describe(slot.id);
  slot.layout = frame.readLayout();
  return slot;
}

/** Copies a `HostArray`. */
function upload(device, array) {
  return described(
    Slot.of(id => {
      const ticket = frame.begin();
      frame.write(device.id);
      frame.write(id);
      frame.write(1);
      frame.writeArray(array);
      native.upload(frame.end(ticket));
    }),
  );
}

const zerosLike = slot => described(Slot.of(id => native.zerosLike(slot.id, id)));

/** Gives a flat typed array. */
function read({ id, layout }) {
  if (layout.count * layout.Type.BYTES_PER_ELEMENT <= frame.STAGE_BYTES) {
    frame.begin();
    native.read(id);
    return frame.readStage(layout);
  }
  const flat = new layout.Type(layout.count);
  native.read(id, flat);
  return flat;
}

/** The same, while the event loop goes on. */
async function readLater(slot) {
  const flat = new slot.layout.Type(slot.layout.count);
  slot.retain();
  await inBackground(() => native.readLater(slot.id, flat)).finally(() => slot.release());
  return flat;
}

module.exports = { described, upload, zerosLike, read, readLater };
