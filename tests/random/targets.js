// What random kernels are run on. Each target picks a backend's options for a kernel.
'use strict';

/** For the real drivers: each needs a device of its own, so they are few. */
const SCHEDULES = ['threads:4x2+block:2x2+run:2x2+unroll:2+interior+rounds:2+privatize',
  'threads:4x4+block:2+run:2+depth:4+transpose+share+product', 'threads:2+lanes:8+stretch:2+parts:2+split',
  'threads:8+block:4+run:4+lanes:2+privatize'];

function anySchedule(dice) {
  const extent = sizes => `${dice.pick(sizes)}x${dice.pick(sizes)}x${dice.pick([1, 1, 1, 2])}`;
  const parts = [`block:${extent([1, 2, 4])}`, `run:${extent([1, 2, 4])}`, `depth:${dice.pick([2, 4, 8])}`,
    `lanes:${dice.pick([2, 4, 16])}`, `stretch:${dice.pick([1, 2, 4])}`, `parts:${dice.pick([2, 4])}`,
    `unroll:${dice.pick([2, 4])}`, 'share', 'transpose', 'interior', `rounds:${extent([1, 2])}`, 'privatize', 'split'];
  return [`threads:${extent([1, 2, 4, 8])}`, ...parts.filter(() => dice.chance(0.45)), ...(dice.chance(0.9) ? ['product'] : [])].join('+');
}

const compute = dice => dice.pick([{}, {}, {}, { optimize: 'off' }, { quirks: 'all' }, ...SCHEDULES.map(schedule => ({ schedule }))]);

const ES_3_0 = { version: '30', max_texture_size: '2048', texture_layers: '256', draw_buffers: '4' };
const ES_2_0 = { extensions: 'none', exact_division: '0', exact_exp2: '0', accurate_exp_log: '0' };

const TARGETS = {
  reference: () => ({ backend: 'reference' }),
  simplified: () => ({ backend: 'simplified' }),
  scheduled: dice => ({ backend: 'scheduled', options: { schedule: anySchedule(dice) } }),
  narrow: dice => ({ backend: 'scheduled', options: { narrow_schedule: anySchedule(dice) } }),
  js: () => ({ backend: 'reference', export: 'js' }),
  cpu: dice => ({ backend: 'cpu', options: { optimize: dice.pick(['on', 'on', 'always', 'always', 'off']),
    ...(process.arch === 'x64' ? dice.pick([{}, {}, {}, { isa: 'avx2' }, { isa: 'sse2' }]) : {}) } }),
  cpu_borrowing: dice => ({ ...TARGETS.cpu(dice), guard: dice.pick(['before', 'after']) }),
  vulkan: dice => ({ backend: 'vulkan', options: compute(dice) }),
  gl_compute: dice => ({ backend: 'gl', options: compute(dice) }),
  gl_fragment: dice => ({ backend: 'gl', options: dice.pick([{ compute: '0' }, ES_3_0]) }),
  gles2: dice => ({ backend: 'gles2', options: dice.pick([{}, {}, ES_2_0, { quirks: 'all' }]) }),
};

module.exports = { TARGETS };
