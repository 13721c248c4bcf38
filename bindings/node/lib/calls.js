// Calls to the library's kernels, pipelines and operations.
'use strict';

const { inBackground } = require('./background');
const frame = require('./frame');
const { hostArrayOf } = require('./host-arrays');
const native = require('./native');
const { Slot } = require('./slots');
const { described, upload } = require('./tensors');
const { Texture } = require('./texture');

/** `backend` is as in `DeviceOptions`. */
const openDevice = (backend = '') => Slot.of(id => native.openDevice(id, backend));

const isScalar = value => typeof value === 'number' || typeof value === 'boolean';

function requireArray(value, Float) {
  const array = hostArrayOf(value, Float);
  if (array) return array;
  if (typeof value?.then === 'function') throw new TypeError('it is a Promise, which has to be awaited first');
  const found = value == null ? value : `of type ${typeof value === 'object' ? value.constructor?.name : typeof value}`;
  throw new TypeError(`it is ${found}, and should be a number, a boolean, an array, an Input, a Texture or an image`);
}

/** Releases what `Callee.keep` gave. */
function release(values) {
  for (const value of values) if (value instanceof Slot) value.release();
}

/** Something to call, with numbers, booleans, arrays, images, textures and slots as its arguments. */
class Callee {
  /**
   * @param slot Holds it.
   * @param name And `parameters`: what errors call it and its arguments.
   * @param results How many tensors it gives.
   * @param Float The type that fractions in arrays get.
   */
  constructor({ device, slot, name, parameters = [], results = 1, Float = Float32Array, role = 'argument' }) {
    this.device = device;
    this.slot = slot;
    this.name = name;
    this.parameters = parameters;
    this.results = results;
    this.Float = Float;
    this.role = role;
  }

  /** Gives a slot for each result. */
  call(args) {
    const slots = this.#takeSlots();
    native.run(this.write(args, slots));
    for (let index = 0; index < slots.length; index++) slots[index].layout = frame.readLayout();
    return slots;
  }

  /** For a kernel with one result, which it writes straight into a typed array. */
  callIntoArray(args) {
    let result;
    native.runIntoArray(this.write(args), () => {
      const { Type, shape, count } = frame.readLayout();
      result = { flat: new Type(count), shape };
      return result.flat;
    });
    return result;
  }

  /**
   * As `call`, but on another thread, once `queue` gets to it. It takes over `kept`, which `keepSoon` gave. Gives what
   * `use` makes of the results' slots and of the arguments.
   */
  callLater(kept, queue, use) {
    this.slot.retain();
    return queue.add(async () => {
      const values = kept.some(value => value instanceof Promise) ? await Promise.all(kept) : kept;
      try {
        if (values.includes(null)) throw new Error(`${this.name}: the call that was to fill an argument has failed`);
        const slots = this.#takeSlots();
        if (slots.length > 0) await inBackground(() => native.runLater(this.write(values, slots)));
        return await use(slots.map(described), values);
      } finally {
        release([...values, this.slot]);
      }
    });
  }

  /** For a kernel: a slot with zeros, in the layout that its result would have. They take no memory. */
  predict(args) {
    return described(Slot.of(id => native.predict(this.write(args), id)));
  }

  exportCode(target, args) {
    return native.exportCode(this.write(args), target);
  }

  /** An argument as a number, a boolean or a slot, which nothing that the program does can change. */
  keep(value, index) {
    return this.blaming(index, () => {
      if (isScalar(value)) return value;
      if (value instanceof Texture) return value.slot.retain();
      return value instanceof Slot ? value.retain() : upload(this.device, requireArray(value, this.Float));
    });
  }

  /** The same, or a promise of that for a texture which a call is overwriting. */
  keepSoon(value, index) {
    return value instanceof Texture && value.pending ? value.pending.slot() : this.keep(value, index);
  }

  /** Gives what `read` does. If that throws, the error says which argument was being read. */
  blaming(index, read) {
    try {
      return read();
    } catch (error) {
      throw this.#blame(error, index);
    }
  }

  /** Fills the frame, and gives the arrays that are lent. */
  write(args, resultSlots = []) {
    const ticket = frame.begin();
    frame.write(this.device.id);
    frame.write(this.slot?.id ?? 0);
    frame.write(args.length);
    for (let index = 0; index < args.length; index++) {
      const value = args[index];
      try {
        if (value instanceof Texture) frame.writeSlot(value.slot);
        else if (isScalar(value)) frame.writeScalar(value);
        else if (value instanceof Slot) frame.writeSlot(value);
        else frame.writeArray(requireArray(value, this.Float));
      } catch (error) {
        throw this.#blame(error, index);
      }
    }
    frame.write(resultSlots.length);
    for (let index = 0; index < resultSlots.length; index++) frame.write(resultSlots[index].id);
    return frame.end(ticket);
  }

  #takeSlots() {
    const slots = new Array(this.results);
    for (let index = 0; index < slots.length; index++) slots[index] = Slot.take();
    return slots;
  }

  #blame(error, index) {
    const Kind = [TypeError, RangeError].find(Type => error instanceof Type) ?? Error;
    return new Kind(`${this.name}: ${this.role} '${this.parameters[index] ?? `#${index + 1}`}': ${error?.message}`);
  }
}

module.exports = { Callee, isScalar, openDevice, release };
