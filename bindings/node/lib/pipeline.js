// `gpu.createPipeline`: a function of kernel calls, which is traced once and then runs as a few fused launches.
'use strict';

const { nest } = require('./arrays');
const { Queue } = require('./background');
const { Callee, isScalar, release } = require('./calls');
const native = require('./native');
const { Slot } = require('./slots');
const { splitFunction } = require('./source');
const { readLater } = require('./tensors');
const { Texture } = require('./texture');
const { Trace } = require('./trace');
const { impliedTypesOf } = require('./types');

const WRONG_RESULT = 'a pipeline must return a handle, or an Array or plain object of handles';

/** Gives a function that builds what the pipeline returned, with other values in place of its handles, and those. */
function formOf(returned, trace) {
  if (trace.meaningOf(returned)) return { build: ([only]) => only, handles: [returned] };
  if (Array.isArray(returned)) return { build: values => values, handles: returned };
  if (Object.prototype.toString.call(returned) !== '[object Object]') throw new Error(WRONG_RESULT);
  const keys = Object.keys(returned);
  return {
    build: values => Object.fromEntries(keys.map((key, i) => [key, values[i]])),
    handles: Object.values(returned),
  };
}

/** One trace of the function, ready to run. */
class Plan {
  constructor(pipeline, reader, args) {
    const trace = new Trace(reader.device);
    try {
      // Only the type of an example counts, so a texture serves even while a call is overwriting it.
      const examples = args.map(value =>
        value instanceof Texture && value.pending ? new Texture({ ...value }) : value,
      );
      const returned = trace.run(pipeline.fn, { constants: { ...pipeline.constants } }, examples);
      const { build, handles } = formOf(returned, trace);
      this.build = build;
      this.results = handles.map(value => {
        const meaning = trace.meaningOf(value);
        if (!meaning && !isScalar(value)) throw new Error(WRONG_RESULT);
        if (!meaning) return { value };
        return trace.sourceOf(meaning, trace.uses.find(use => use.index === meaning.index)?.Float ?? Float32Array);
      });
      this.uses = trace.uses.map(({ index, Float }) => ({ index, reader: new Callee({ ...reader, Float }) }));
      this.captured = trace.captured;
      this.computed = [...new Set(this.results.filter(({ origin }) => origin === 'step').map(({ index }) => index))];
      this.callee = new Callee({ ...reader, slot: this.#compile(trace), results: this.computed.length });
    } finally {
      trace.finish();
    }
  }

  async run(args, queue) {
    const values = this.uses.map(({ index, reader }) => reader.keepSoon(args[index], index));
    const read = async (slots, given) => {
      const results = this.results.map(async ({ origin, index, value }) => {
        const result = value ?? (origin === 'step' ? slots[this.computed.indexOf(index)] : given[index]);
        return result instanceof Slot ? nest(await readLater(result), result.layout.shape) : result;
      });
      return this.build(await Promise.all(results).finally(() => release(slots)));
    };
    return this.callee.callLater([...values, ...this.captured.map(value => this.callee.keep(value))], queue, read);
  }

  release() {
    release([this.callee.slot, ...this.captured]);
  }

  #compile(trace) {
    const argumentCount = trace.uses.length;
    const starts = { argument: 0, captured: argumentCount, step: argumentCount + trace.captured.length };
    const steps = trace.steps.map(({ callee, inputs }) => ({
      callee: callee.slot.id,
      inputs: inputs.map(({ origin, index }) => starts[origin] + index),
    }));
    return Slot.of(id =>
      native.makePipeline(
        id,
        starts.step,
        steps,
        this.computed.map(index => starts.step + index),
      ),
    );
  }
}

class Pipeline {
  #reader;
  #queue = new Queue();
  #plans = new Map();
  destroyed = false;
  /** The plan of the latest call. */
  plan = null;
  executorKind = 'fused';
  fallbackReason = null;

  constructor(gpu, fn, settings) {
    if (typeof fn !== 'function') throw new TypeError('createPipeline requires an orchestration function');
    this.gpu = gpu;
    this.fn = fn;
    this.constants = { ...settings?.constants };
    const parameters = splitFunction(String(fn))?.names;
    this.#reader = new Callee({ device: gpu.device, name: fn.name || 'pipeline', parameters });
  }

  /** On a shortcut, this gives what it stands for. */
  get pipeline() {
    return this;
  }

  get backend() {
    return this.plan && this.gpu.Kernel.mode;
  }

  /** The next call traces the function again. */
  setConstants(constants) {
    this.constants = { ...constants };
    for (const plan of this.#plans.values()) plan.release();
    this.#plans.clear();
    this.plan = null;
    return this;
  }

  /** Calls that have been made still finish. */
  destroy() {
    this.destroyed = true;
    this.gpu.pipelines = this.gpu.pipelines.filter(other => other !== this);
    this.setConstants(this.constants);
    return this.#queue.drained;
  }

  /** What calling its shortcut does. */
  async invoke(args) {
    if (this.destroyed) throw new Error('the pipeline has been destroyed');
    if (this.fn[Symbol.toStringTag]) throw new TypeError('the orchestration function must be synchronous');
    const key = `${args.length} ${impliedTypesOf(args)}`;
    if (!this.#plans.has(key)) this.#plans.set(key, new Plan(this, this.#reader, args));
    this.plan = this.#plans.get(key);
    return this.plan.run(args, this.#queue);
  }
}

module.exports = { Pipeline };
