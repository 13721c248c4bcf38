// Seeded choices.
'use strict';

function range(length, item) {
  const items = [];
  for (let place = 0; place < length; place++) items.push(item(place));
  return items;
}

class Dice {
  constructor(seed) { this.state = Math.imul(seed, 0x2545f491); }

  /** In [0, 1): a Weyl sequence through MurmurHash3's finaliser. */
  random() {
    this.state = (this.state + 0x9e3779b9) | 0;
    let bits = Math.imul(this.state ^ (this.state >>> 16), 0x85ebca6b);
    bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
    return ((bits ^ (bits >>> 16)) >>> 0) / 2 ** 32;
  }

  chance(share) { return this.random() < share; }
  below(count) { return Math.floor(this.random() * count); }
  between(least, most) { return least + this.below(most - least + 1); }
  pick(items) { return items[this.below(items.length)]; }
  /** Calls one of these. Those that are `false` are left out. */
  any(...makers) { return this.pick(makers.filter(Boolean))(); }
}

module.exports = { Dice, range };
