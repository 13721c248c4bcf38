// Convolution layers, written in the many ways in which people write them, and some nests that only look like them.
'use strict';

const { range } = require('./dice.js');
const { part } = require('./notation.js');
const { Shapes } = require('./shapes.js');

const product = numbers => numbers.reduce((a, b) => a * b, 1);

class Contractions extends Shapes {
  shuffled(items) { return items.map(item => [this.random(), item]).sort(([a], [b]) => a - b).map(([, item]) => item); }

  /** Packs the result's axes, outermost first, into those of a grid, and declares a variable for each. */
  unpack(axes) {
    const cuts = range(2, () => this.below(axes.length + 1)).sort();
    const packs = [axes.slice(cuts[1]), axes.slice(cuts[0], cuts[1]), axes.slice(0, cuts[0])];
    const [x, y, z] = packs.map(pack => product(pack.map(([, size]) => size)));
    this.extents = { x, y, z };
    return packs.flatMap((pack, axis) => pack.map(([name, size], place) => {
      const quotient = by => this.pick([`Math.floor(${'xyz'[axis]} / ${by})`, `(${'xyz'[axis]} / ${by} | 0)`]);
      const below = product(pack.slice(place + 1).map(([, inner]) => inner));
      return `const ${name} = ${this.pick([`${quotient(below)} % ${size}`, `${quotient(below)} - ${quotient(below * size)} * ${size}`,
        `Math.floor(${'xyz'[axis]} % ${below * size} / ${below})`])};`;
    })).join(' ');
  }

  /** An element of a new input with these indices and sizes, which may lie flat. */
  element(axes, mayLieFlat) {
    if (!mayLieFlat || this.chance(0.8)) return part('r', this.input(axes.map(([, size]) => size)) + axes.map(([index]) => `⟦${index}⟧`).join(''));
    const offset = axes.reduce((outer, [index, size]) => `(${outer}) * ${size} + (${index})`, '0');
    return part('r', `${this.input([product(axes.map(([, size]) => size))])}⟦${offset}⟧`);
  }

  /** The loop over one side of the window, as a text before its body and one after it. */
  windowLoop(tap, pixel, origin, { window, dilation, side }) {
    const header = this.any(() => `for (let ${tap} = 0; ${tap} < ${window}; ${tap}++) {`,
      () => `for (let ${tap} = 0; ${tap} < ${window}; ${tap}++) {`,
      () => `for (let ${tap} = ${window - 1}; ${tap} >= 0; ${tap}--) {`,
      () => `for (let ${tap} = Math.max(0, -(${origin})); ${tap} < Math.min(${window}, ${side} - (${origin})); ${tap}++) {`,
      () => `for (let ${tap}At = ${origin}; ${tap}At < ${origin} + ${window}; ${tap}At++) { const ${tap} = ${tap}At - (${origin});`,
      () => `for (let ${tap}At = Math.max(${origin}, 0); ${tap}At <= Math.min(${side}, ${origin} + ${window}) - 1; ${tap}At++) {`
        + `const ${tap} = ${tap}At - (${origin});`);
    const [guard, end] = this.pick([['', ''], ['', ''], [`if (${pixel} < 0 || ${pixel} >= ${side}) continue;`, ''],
      [`if (${pixel} >= 0 && ${pixel} < ${side}) {`, '}']]);
    return [`${header} const ${pixel} = ${origin} + ${tap} * ${dilation}; ${guard}`, `${end} }`];
  }

  layer() {
    const [images, groups, filters] = [this.pick([1, 1, 2, 3]), this.pick([1, 1, 2, 3]), this.pick([8, 8, 9, 12, 17])];
    const [height, width, window] = [this.between(2, 4), this.between(4, 7), this.pick([1, 2, 3, 3])];
    const depth = window === 1 ? this.between(17, 24) : this.pick([5, 6, 8, 8]);
    const [stride, dilation, padding] = [this.pick([1, 1, 2]), this.pick([1, 1, 2]), this.below(2)];
    const last = this.chance(0.5);
    const laidOut = (outer, channels, pixels) => [outer, ...(last ? [...pixels, ...channels] : [...channels, ...pixels])];
    const place = this.unpack(laidOut(['n', images], [['g', groups], ['f', filters]], [['row', height], ['column', width]]));

    const pixel = this.element(laidOut(['n', images], [[`g * ${depth} + c`, groups * depth]], [['p', height * stride], ['q', width * stride]]), true);
    const weight = () => this.element(this.shuffled([[`g * ${filters} + f`, groups * filters], ['c', depth], ['j', window], ['i', window]]), true);
    const operand = this.pick([pixel, pixel, pixel, `(p >= 0 && q >= 0 ? ${pixel} : 0)`, `Math.max(${pixel}, 0)`]);
    const isSum = this.chance(0.65);
    const gatherers = isSum ? [[`let s = ${this.pick(['0', '0', '-0', this.element([['f', filters]])])};`, 's += v;', ['s']]]
      : range(this.pick([1, 1, 2]), () => this.gatherer('c'));
    const term = isSum ? this.either(operand, weight()).join(' * ') : this.combine(operand, weight());

    this.inputs.depth = depth;
    const loops = this.shuffled([[`for (let c = 0; c < ${this.pick([depth, depth, depth, 'depth'])}; c++) {`, '}'],
      this.windowLoop('j', 'p', `row * ${stride} - ${padding}`, { window, dilation, side: height * stride }),
      this.windowLoop('i', 'q', `column * ${stride} - ${padding}`, { window, dilation, side: width * stride })]);
    // Work between the loops must keep the nest from becoming one loop.
    const [s] = gatherers[0][2];
    if (this.chance(0.15)) {
      const [before, after] = this.pick([[`${s} += 1;`, ''], ['', `${s} = -${s};`], [`const old = ${s};`, `if (${s} > 3) ${s} = old;`]]);
      loops[1] = [before + loops[1][0], loops[1][1] + after];
    } else if (isSum && this.chance(0.25)) {
      loops[1] = [`let part; { let s = 0; ${loops[1][0]}`, `${loops[1][1]} part = s; } s += part;`];
    }
    const nest = loops.reduceRight((body, [before, after]) => `${before}\n${body}\n${after}`,
      `const v = ${term}; ${gatherers.map(([, step]) => part('s', step)).join(' ')}`);
    return { text: `${place}\n${gatherers.map(([start]) => start).join(' ')}\n${nest}\n`, results: gatherers.flatMap(([, , names]) => names) };
  }
}

function draftContraction(seed) {
  const draft = new Contractions(seed).draft('layer');
  // Only a fixed grid is rearranged.
  delete draft.settings.dynamicOutput;
  return draft;
}

module.exports = { draftContraction };
