// Kernels in which a few variables pass values among themselves, through loops that neighbouring cells leave in different
// iterations. The arithmetic is plain and some variables end up dead, so that a compiler shares their registers.
'use strict';

const { Dice, range } = require('./dice.js');
const { tensor, storageSettings } = require('./inputs.js');
const { part, checked, parse } = require('./notation.js');

class Flows extends Dice {
  constructor(seed) {
    super(seed);
    this.integers = this.chance(0.5);
    this.variables = ['a', 'b', 'c', 'd'].slice(0, this.between(2, 4));
    this.names = 0;
    this.hasRow = this.chance(0.4);
  }

  variable() { return this.pick(this.variables); }

  /** An index into the local array, which mostly follows a counter, and may be out of range. */
  place(loops) {
    const counter = this.pick(loops)?.counter ?? 'x';
    return this.pick([counter, counter, `${counter} - 1`, `${counter} + 1`, `4 - ${counter}`, 'limit']);
  }

  /**
   * `loops` are the loops around it, each with its `counter` and its `label`. One is `uncounted` until it has counted the
   * iteration.
   */
  value(loops) {
    const counter = this.pick(loops)?.counter ?? 'x';
    const [first, number] = [this.variable(), this.between(1, 5)];
    const second = this.pick([this.variable(), this.variable(), number, number, counter]);
    const text = this.pick([first, `${first} + ${second}`, `${first} + ${second}`, `${second} - ${first}`, `${first} * 2`,
      `${first} * 3`, `-${first}`, `Math.${this.pick(['min', 'max'])}(${first}, ${second})`,
      `table⟦x + ${counter}⟧`, `table⟦${first} & 7⟧`, `${this.condition(loops)} ? ${first} : ${second}`,
      ...(this.hasRow ? range(3, () => `${first} + row⟦${this.place(loops)}⟧`) : []),
      ...(this.integers ? [`${first} ^ ${second}`, `${first} >> 1`] : [`${first} * 0.5`])]);
    return part('r', this.integers ? `((${text}) | 0)` : checked('summand', `(${text})`));
  }

  condition(loops) {
    const counter = this.pick(loops)?.counter ?? 'x';
    const other = this.pick([this.variable(), 'limit', 'limit', this.between(0, 9), counter]);
    return part('c', this.pick([`${this.variable()} ${this.pick(['<', '>', '<=', '!==', '==='])} ${other}`,
      `${this.variable()} > ${other}`, `((x ^ ${counter}) & ${this.between(1, 3)}) === 0`, `${counter} >= limit`]));
  }

  result() {
    const kept = this.kept ??= range(this.between(1, 2), () => this.variable());
    const values = kept.map(name => (this.chance(0.7) ? name : `${name} * 3 | 0`));
    return values.length > 1 ? `[${values.join(', ')}]` : values[0];
  }

  jump(loops) {
    const { label, uncounted } = this.pick(loops);
    const onward = `${uncounted ? 'break' : 'continue'} ${label}`;
    const where = this.pick(['break', 'break', `break ${label}`, onward, onward, `return ${this.result()}`]);
    return `if (${this.condition(loops)}) { ${this.chance(0.3) ? this.statement(loops, 0) : ''} ${where}; }`;
  }

  loop(loops, depth) {
    const [counter, label] = [`i${this.names}`, `outer${this.names++}`];
    const inner = [...loops, { counter, label }];
    const end = this.pick(['limit', 'limit', '(x & 3)', this.between(2, 6), this.between(7, 40)]);
    const also = this.chance(0.3) ? ` && ${this.condition(inner)}` : '';
    const some = () => this.statements(inner, depth - 1);
    const early = () => this.statements([...loops, { counter, label, uncounted: true }], depth - 1);
    const iteration = '‹iterate(#); ›';
    return `let ${counter} = 0; ${label}: ${this.any(
      () => `for (; ${counter} < ${end}${also}; ${counter}++) { ${iteration}${some()} }`,
      () => `for (let ${counter} = 0; ${counter} < ${end}${also}; ${counter}++) { ${iteration}${some()} }`,
      () => `do { ${iteration}${some()} } while (++${counter} < ${end}${also});`,
      () => `while (true) { ${iteration}${early()} if (++${counter} >= ${end}) break; ${some()} }`,
      () => `while (${this.variable()} = ${this.value(inner)}, ${counter}++ < ${end}${also}) { ${iteration}${some()} }`)}`;
  }

  /** A GPU runs several iterations of such a loop before it asks whether one has left. */
  longLoopOfFewSteps() {
    const loops = [{ counter: `i${this.names++}` }];
    const [{ counter }] = loops;
    const leave = () => `if (${this.pick([this.condition(loops), `${counter} === x`, `${counter} > limit * 7`])}) ` +
      `${this.pick(['break', `return ${this.result()}`])};`;
    const steps = range(this.between(1, 2), () => `${this.variable()} = ${this.value(loops)};`);
    steps.splice(this.between(0, steps.length), 0, leave());
    const end = this.pick([this.between(33, 70), 'limit * 9', 'x']);
    return `for (let ${counter} = 0; ${counter} < ${end}; ${counter}++) { ‹iterate(#); ›${steps.join(' ')} }`;
  }

  statement(loops, depth) {
    const [first, second] = [this.variable(), this.variable()];
    const assign = () => `${first} = ${this.value(loops)};`;
    const some = () => this.statements(loops, depth - 1);
    return part('s', this.any(assign, assign, assign, assign, assign,
      ...range(3, () => this.hasRow && (() => `row[${this.place(loops)}] = ${this.value(loops)};`)),
      this.chance(0.3) && (() => `[${first}, ${second}] = [${second}, ${first}];`),
      loops.length > 0 && (() => this.jump(loops)),
      depth > 0 && (() => `if (${this.condition(loops)}) { ${some()} }${this.chance(0.5) ? ` else { ${some()} }` : ''}`),
      depth > 0 && loops.length < 2 && (() => `{ ${this.loop(loops, depth)} }`)));
  }

  statements(loops, depth) { return range(this.between(1, 3), () => this.statement(loops, depth)).join('\n'); }

  draft() {
    const width = this.pick([8, 13, 21, 35]);
    const settings = { output: [width], ...storageSettings(this), ...(this.integers ? { returnType: 'i32' } : {}) };
    const inputs = { limits: tensor('i32', [width], () => this.below(7)),
      table: tensor(this.integers ? 'i32' : 'f32', [width + 3], () => this.between(-3, 9)) };
    const starts = this.variables.map(name => `${name} = ${this.pick(['0', '1', 'x', 'table⟦x⟧'])}`);
    if (this.hasRow) starts.push(`row = new ${this.integers ? 'Int32' : 'Float32'}Array(5)`);
    const loops = range(this.pick([1, 1, 2]),
      () => part('s', `{ ${this.chance(0.2) ? this.longLoopOfFewSteps() : this.loop([], this.between(1, 3))} }`));
    const body = `const { x } = this.thread, limit = limits⟦x⟧;\nlet ${starts.join(', ')};\n${loops.join('\n')}\nreturn ${this.result()};`;
    return { tree: parse(body), settings, inputs, style: 0 };
  }
}

const draftFlow = seed => new Flows(seed).draft();

module.exports = { draftFlow };
