// When a target may decline a random kernel: only for a limit that it has and that the kernel meets, and it must say so.
'use strict';

const FRAGMENT = ['gl_fragment', 'gles2'];
const NARROW = ['narrow', 'gl_compute', ...FRAGMENT];

const LIMITS = [
  { targets: NARROW, reason: /needs f64|has no 64 bits/, isMet: ({ numbers }) => numbers === 'double' },
  { targets: FRAGMENT, reason: /cannot change an argument/, isMet: ({ writable }) => writable.length > 0 },
  // Without f64, a fraction that is made from a whole number beyond 2^24 has lost digits.
  { targets: NARROW, reason: /whole number grew too large/, isMet: ({ largest }) => largest > 2 ** 24 },
  // Mesa's software drivers give a shader 65,535 iterations.
  { targets: ['vulkan', 'gl_compute', ...FRAGMENT], reason: /cut a long loop short/, isMet: ({ large }) => large },
];

/** `kernel` is a draft, with its `writable` arguments and the `largest` finite magnitude that it computes. */
const limitsMet = kernel => LIMITS.filter(({ isMet }) => isMet(kernel));

/** The verdict, or a failure if it is a decline that none of these limits explains. */
function judgeDecline(verdict, target, limits) {
  const explains = ({ targets, reason }) => targets.includes(target) && reason.test(verdict.detail);
  if (verdict.outcome !== 'declined' || limits.some(explains)) return verdict;
  return { outcome: 'failed', detail: `declined without cause: ${verdict.detail.replace(/.*\n\s*/, '')}` };
}

/** The nearest that a case file can say: the backends of the targets that have these limits. */
function mayDecline(limits) {
  const backends = ['vulkan', 'gl', 'gles2'].filter(backend =>
    limits.some(({ targets }) => targets.some(target => target.split('_')[0] === backend)));
  return backends.length > 0 ? backends : undefined;
}

module.exports = { limitsMet, judgeDecline, mayDecline };
