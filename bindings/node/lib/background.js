// Puts the work that runs on other threads in order.
'use strict';

/** Node has four threads for all such work, files included. A launch uses all cores anyway. */
const MOST_JOBS = 2;
const waiting = [];
let jobs = 0;

/** `start` gives the promise of one of the addon's jobs. It is called at once if there is room. */
async function inBackground(start) {
  if (jobs++ >= MOST_JOBS) await new Promise(resume => waiting.push(resume));
  try {
    return await start();
  } finally {
    jobs--;
    waiting.shift()?.();
  }
}

/** Runs tasks one after the other. The first starts at once, so that it overlaps with what the program does next. */
class Queue {
  #last = null;

  add(task) {
    const outcome = this.#last ? this.#last.then(task) : task();
    const finish = () => {
      if (this.#last === settled) this.#last = null;
    };
    const settled = outcome.then(finish, finish);
    this.#last = settled;
    return outcome;
  }

  /** Settles when all tasks so far have. */
  get drained() {
    return Promise.resolve(this.#last);
  }
}

module.exports = { Queue, inBackground };
