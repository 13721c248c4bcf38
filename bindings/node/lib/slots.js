// JavaScript's hold on the library's objects. native/slots.hpp is the other side.
'use strict';

const native = require('./native');

// Making a slot and emptying it each cost a call into the addon. So a few are kept for reuse, and a small tensor stays
// in its slot until the next one replaces it.
const MOST_IDLE = 64;
const MOST_IDLE_BYTES = 4096;
const idle = [];

/** What a slot holds is freed when its last user releases it, or else once it has been garbage collected. */
class Slot {
  id = native.addSlot(this);
  users = 1;
  /** Of a tensor: `{ Type, isImage, shape, count }`. */
  layout = null;

  static take() {
    return idle.pop()?.retain() ?? new Slot();
  }

  /** Takes a slot, and has `fill` put something under its number. */
  static of(fill) {
    const slot = Slot.take();
    fill(slot.id);
    return slot;
  }

  retain() {
    this.users++;
    return this;
  }

  release() {
    if (--this.users > 0) return;
    const { layout } = this;
    const isKept = idle.length < MOST_IDLE;
    const isSmall = layout !== null && layout.count * layout.Type.BYTES_PER_ELEMENT <= MOST_IDLE_BYTES;
    if (!isKept || !isSmall) native.emptySlot(this.id);
    this.layout = null;
    if (isKept) idle.push(this);
  }
}

// A program that has stopped making calls gets its memory back too, after each collection.
const collections = new FinalizationRegistry(() => {
  native.sweep();
  collections.register({}, null);
});
collections.register({}, null);

module.exports = { Slot };
