// Kernels of the shapes that set off the schedules: products, reductions, stencils, transposes, ragged rows and tuples.
// Their inputs are small, so that every sum is exact in any order.
'use strict';

const { Dice, range } = require('./dice.js');
const { NOT_FINITE, tensor, storageSettings } = require('./inputs.js');
const { part, checked, edgeRule, parse } = require('./notation.js');

class Shapes extends Dice {
  constructor(seed) {
    super(seed);
    this.inputs = {};
    this.odd = this.chance(0.2);
    this.integers = this.chance(0.2);
    // Large enough for the backends to choose schedules by themselves, which takes the interpreter a while.
    this.large = this.chance(0.2);
    this.names = 0;
  }

  /** Often one that leaves a remainder, whatever the width of a vector or a tile. */
  size(least, most) {
    const size = this.between(least, most);
    return this.chance(0.3) ? Math.ceil(size / 16) * 16 + this.pick([0, 0, 1, -1]) : size;
  }

  /** The name of a new input. */
  input(sizes) {
    const name = `in${this.names++}`;
    const dtype = this.integers || this.chance(0.1) ? this.pick(['i32', 'i32', 'u8', 'i8', 'i16', 'u32']) : 'f32';
    const shape = sizes.map(size => Math.max(size + (this.chance(0.1) ? this.pick([-1, 1, 3]) : 0), 1));
    const oddShare = this.odd && dtype === 'f32' ? 3 / shape.reduce((a, b) => a * b) : 0;
    const least = dtype[0] === 'u' ? 0 : -3;
    this.inputs[name] = tensor(dtype, shape, () => (this.chance(oddShare) ? this.pick(NOT_FINITE) : this.between(least, 4)));
    return name;
  }

  /** An element of a new input, whose axes run along these variables. */
  read(...axes) {
    const sizes = axes.map(axis => this.extents[axis]);
    const indices = axes.map(axis => (this.chance(0.85) ? axis
      : this.pick([`${axis} + 1`, `${axis} - 1`, `${this.extents[axis] - 1} - ${axis}`, `${axis} * 2`, `${axis} >> 1`])));
    if (axes.length === 2 && this.chance(0.15)) {
      return part('r', `${this.input([sizes[0] * sizes[1]])}⟦(${indices[0]}) * ${sizes[1]} + (${indices[1]})⟧`);
    }
    if (this.extents.z > 1 && this.chance(0.6)) {
      sizes.unshift(this.extents.z);
      indices.unshift('z');
    }
    return part('r', this.input(sizes) + indices.map(index => `⟦${index}⟧`).join(''));
  }

  combine(a, b) {
    return part('r', this.pick([`${a} * ${b}`, `${a} * ${b}`, `${a} * ${b}`, `(${a} + ${b})`, `Math.abs(${a} - ${b})`,
      `(${a} - ${b}) ** 2`, `Math.max(${a}, ${b})`, `(${a} > ${b} ? 1 : 0)`, `${a} * ${b} * 0.5`, `(${a} & ${b})`]));
  }

  /** Variables that gather `v` over the iterations of `k`: their declaration, one iteration, and what they come to. */
  gatherer(k) {
    const [s, at] = [`s${this.names++}`, `at${this.names++}`];
    const sum = (start, iteration) => [`let ${s} = ${start};`, iteration, [s]];
    const search = (start, test) => [`let ${s} = ${start}, ${at} = -1;`, `if (v ${test} ${s}) { ${s} = v; ${at} = ${k}; }`,
      this.pick([[at], [s, at], [s]])];
    return this.any(() => sum(0, `${s} += v;`), () => sum(0, `${s} += v;`), () => sum(0, `${s} += v;`),
      () => sum(this.pick(['x', '0.5', '-3']), this.pick([`${s} -= v;`, `${s} = v + ${s};`, `if (v > 0) ${s} += v;`])),
      () => sum(0, this.pick([`if (v >= 1) ${s}++;`, `${s} ^= v * 37;`, `${s} |= 1 << (v & 15);`, `${s} = ${s} * 3 + (v | 0) & 1023;`,
        `if (v > 2) ${s} = ${k};`, `${s} = v - ${s};`])),
      () => sum(this.pick(['Infinity', '2']), `${s} = Math.min(${s}, v);`),
      () => sum(this.pick(['-Infinity', '0']), `${s} = Math.max(v, ${s});`),
      () => search('Infinity', this.pick(['<', '<='])), () => search(this.pick(['-Infinity', '1']), this.pick(['>', '>='])));
  }

  header(k) {
    if (this.extents.ragged) return `for (let ${k} = starts⟦x⟧; ${k} ${this.pick(['<', '<', '<='])} starts⟦x + 1⟧; ${k}++)`;
    const iterations = this.extents[k];
    const end = this.chance(0.25) ? `${k}Count` : iterations;
    if (end !== iterations) this.inputs[end] = iterations;
    if (this.chance(0.75)) return `for (let ${k} = 0; ${k} < ${end}; ${k}++)`;
    return `for (let ${k} = ${this.pick([`1; ${k} < ${end}; ${k}++`, `0; ${k} <= ${end}; ${k}++`, `0; ${k} < ${end}; ${k} += 2`,
      `${end} - 1; ${k} >= 0; ${k}--`, `0; ${k} <= y; ${k}++`, `x; ${k} < ${end}; ${k}++`, `-3; ${k} < ${end} - y; ${k} += 3`])})`;
  }

  /** A loop over a term, and the names of its results. `before` goes first in each iteration. */
  loop(k, term, before = '') {
    const gatherers = range(this.pick([1, 1, 1, 2, 3]), () => this.gatherer(k));
    const exit = this.chance(0.15) ? part('s', `if (${this.pick([`${k} === x`, `${k} > y + 9`, 'v === 4'])}) ${this.pick(['break', 'continue'])};`) : '';
    const iteration = `${before} const v = ${term}; ${exit} ${gatherers.map(([, step]) => part('s', step)).join(' ')}`;
    return { text: `${gatherers.map(([start]) => start).join(' ')}\n${part('s', `${this.header(k)} { ${iteration} }`)}\n`,
      results: gatherers.flatMap(([, , names]) => names) };
  }

  either(a, b) { return this.chance(0.7) ? [a, b] : [b, a]; }

  product() {
    const most = this.large ? 90 : 24;
    this.extents = { x: this.size(2, most + 20), y: this.size(2, most / 2), k: this.size(1, most) };
    if (this.large && this.chance(0.2)) this.extents = { x: this.size(17, 70), y: this.size(16, 20), k: this.size(260, 1100) };
    if (!this.large && this.chance(0.2)) this.extents.z = 2;
    return this.loop('k', this.combine(this.read(...this.either('y', 'k')), this.read(...this.either('k', 'x'))));
  }

  reduction() {
    const few = this.chance(0.4);
    this.extents = { x: few ? this.between(1, 5) : this.size(6, 70), k: this.size(5, this.large ? 2000 : 200) };
    if (few && this.chance(0.4)) this.extents.k = this.large ? this.size(65536, 70000) : this.size(500, 3000);
    const own = this.extents.k > 60000 ? this.read('k') : this.read(...this.either('x', 'k'));
    const other = () => this.any(() => this.read('k'), () => this.read('x'), () => part('r', '(x & 3)'));
    return this.loop('k', this.chance(0.5) ? own : this.combine(own, other()));
  }

  /** As in softmax: loops that a whole row shares, each of which may use the one before. */
  rows() {
    const x = this.size(3, this.large ? 150 : 40);
    this.extents = { x, y: this.between(1, this.large ? 20 : 6), k: x, j: x };
    const name = this.input([this.extents.y, x]);
    const first = this.loop('k', part('r', `${name}⟦y⟧⟦k⟧`));
    const second = this.loop('j', part('r', `Math.min(${name}⟦y⟧⟦j⟧, ${first.results[0]})`));
    const loops = this.chance(0.5) ? [first] : [first, second];
    return { text: loops.map(({ text }) => text).join(''),
      results: loops.flatMap(({ results }) => results).map(result => `(${result} - ${name}⟦y⟧⟦x⟧)`) };
  }

  /** As in the nearest of many points: an inner loop along each cell's own row. */
  nested() {
    this.extents = { x: this.size(3, this.large ? 150 : 40), j: this.size(2, this.large ? 40 : 8), k: this.size(2, 24) };
    const inner = this.loop('k', this.combine(this.read(...this.either('x', 'k')), this.read('j', 'k')));
    return this.loop('j', part('r', inner.results[0]), inner.text);
  }

  /** As in a sparse matrix: each cell reads where its stretch of the elements starts and ends. */
  ragged() {
    const x = this.size(2, this.large ? 150 : 30);
    const starts = [this.pick([0, 0, -2])];
    while (starts.length <= x) starts.push(starts.at(-1) + this.any(() => this.between(-1, 6), () => this.between(0, 70)));
    this.inputs.starts = tensor(this.pick(['i32', 'i32', 'i32', 'i16', 'f32']), [x + 1], (next => () => starts[next++])(0));
    this.extents = { x, y: this.chance(0.2) ? 3 : 1, k: Math.max(starts.at(-1), 1), ragged: true };
    const looked = () => part('r', `${this.input([5])}⟦${this.read('k')}⟧`);
    const other = () => this.any(looked, looked, () => this.read('k', 'y'), () => this.read('x'));
    return this.loop('k', this.chance(0.3) ? this.read('k') : this.combine(this.read('k'), other()));
  }

  /** Points or pixels: the innermost axis is shorter than a vector. */
  tuples() {
    this.extents = { x: this.between(2, this.chance(0.8) ? 4 : 9), y: this.size(2, this.large ? 300 : 60), k: this.size(2, 40) };
    if (this.chance(0.3)) Object.assign(this.extents, { y: this.between(2, 20), z: this.between(2, 20) });
    const { x, y } = this.extents;
    const own = () => this.read('y', 'x');
    const term = () => this.any(own, own, () => this.read('y'), () => this.read('x'), () => part('r', '(x === 1 ? y : 2)'),
      () => part('r', `${this.input([y, x])}⟦y + ${this.between(-1, 1)}⟧⟦${this.pick([0, 1, `(x + 1) % ${x}`])}⟧`));
    if (this.chance(0.3)) return this.loop('k', this.combine(this.read('k', 'x'), term()));
    return { text: '', results: range(this.pick([1, 1, 1, 2]), () => this.combine(own(), term())) };
  }

  /** An index that may lie past a border. */
  bordered(index, size) {
    return this.pick([index, index, `Math.min(Math.max(${index}, 0), ${size} - 1)`, `(${index} + ${size}) % ${size}`,
      `Math.abs(${index})`, `${index} < 0 ? 0 : ${index} >= ${size} ? ${size} - 1 : ${index}`]);
  }

  stencil() {
    const radius = this.pick([1, 1, 2, 2, 3]);
    const stride = this.chance(0.15) ? 2 : 1;
    this.extents = { x: this.large ? this.size(256, 300) : this.size(2, 100), y: this.size(1, 9), z: this.chance(0.15) ? 3 : 1 };
    const [width, height] = [this.extents.x * stride, this.extents.y * stride];
    const channels = this.chance(0.2) ? [this.between(2, 4)] : [];
    const name = this.input([...(this.extents.z > 1 ? [3] : []), height, width, ...channels]);
    const [column, row] = [this.bordered('X', width), this.bordered('Y', height)];
    const scaled = axis => (stride > 1 ? `${axis} * ${stride}` : axis);
    const at = (dx, dy) => part('r', `${name}${edgeRule(width + height)}${this.extents.z > 1 ? `⟦z + ${this.between(-1, 1)}⟧` : ''}`
      + `⟦${row.replaceAll('Y', `${scaled('y')} + ${dy}`)}⟧⟦${column.replaceAll('X', `${scaled('x')} + ${dx}`)}⟧`
      + channels.map(count => `⟦${this.below(count)}⟧`).join(''));
    const edge = this.chance(0.3) ? `if (x < ${radius} || y === 0 || x >= this.output.x - 1) return EDGE;\n` : '';
    if (this.chance(0.35)) {
      const tap = () => `${this.between(-2, 3)} * ${at(this.between(-radius, radius), this.between(-radius, radius))}`;
      return { edge, text: '', results: range(this.pick([1, 1, 3]), () => `(${range(this.between(2, 6), tap).join(' + ')})`) };
    }
    const weight = this.chance(0.6) ? ` * ${this.input([2 * radius + 1, 2 * radius + 1])}⟦j + ${radius}⟧⟦k + ${radius}⟧` : '';
    const reach = this.chance(0.2) ? 'radius' : radius;
    this.inputs.radius = radius;
    const skip = this.chance(0.25) ? part('s', `if (x + k < 0 || x + k >= ${width} || y + j >= ${height}) continue;`) : '';
    const [start, step, results] = this.gatherer('k');
    const over = counter => `for (let ${counter} = -${reach}; ${counter} <= ${reach}; ${counter}++)`;
    return { edge, results, text: `${start}\n${over('j')} ${over('k')} { ${skip} const v = ${at('k', 'j')}${weight}; ${step} }\n` };
  }

  transpose() {
    const most = this.large ? 280 : 50;
    this.extents = { x: this.size(2, most), y: this.size(2, most), z: this.large || this.chance(0.8) ? 1 : 2 };
    const transposed = () => this.read('x', 'y');
    return { text: '', results: range(this.pick([1, 1, 1, 2]), () =>
      this.any(transposed, transposed, () => this.combine(transposed(), this.read('y', 'x')),
        () => `(x < y ? ${transposed()} : 0)`)) };
  }

  draft(family = this.pick(['product', 'product', 'reduction', 'reduction', 'rows', 'nested', 'stencil', 'stencil', 'transpose',
    'ragged', 'tuples'])) {
    const { edge = '', text, results } = this[family]();
    const { x, y = 1, z = 1 } = this.extents;
    const settings = { output: [x, y, z].slice(0, z > 1 ? 3 : 1 + (y > 1)), ...storageSettings(this) };
    if (this.chance(0.15)) settings.tactic = 'precision';
    if (this.integers && this.chance(0.5)) settings.returnType = this.pick(['i32', 'i32', 'i16', 'u8']);
    const finish = value => checked('exact', this.any(() => value, () => value, () => `Math.max(${value}, 0)`,
      () => `${value} * 2 + ${y > 1 && this.chance(0.5) ? this.read('y', 'x') : this.read('x')}`));
    const cell = values => (values.length > 1 ? `[${values.join(', ')}]` : values[0]);
    const body = `const { x, y, z } = this.thread;\n${part('s', edge.replace('EDGE', cell(results.map(() => 7))))}${text}`
      + `return ${cell(results.map(value => part('r', finish(value))))};`;
    return { tree: parse(body), settings, inputs: this.inputs, style: 0, family, large: this.large };
  }
}

const draftShape = seed => new Shapes(seed).draft();

module.exports = { Shapes, draftShape };
