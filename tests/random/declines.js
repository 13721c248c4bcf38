// When a device may decline a random kernel: only for a feature that it lacks and the kernel needs, and it must say so.
'use strict';

const LIMITS = [
  { feature: 'f64', reason: /needs [fi]64|has no 64 bits/, isMet: ({ numbers }) => numbers === 'double' },
  { feature: 'scatter', reason: /cannot change an argument/, isMet: ({ writable }) => writable.length > 0 },
  // Without f64, a fraction that is made from a whole number beyond 2^24 has lost digits.
  { feature: 'f64', reason: /whole number grew too large/, isMet: ({ largest }) => largest > 2 ** 24 },
  { feature: 'long_loops', reason: /cut a long loop short/, isMet: ({ large }) => large },
];

/** `kernel` is a draft, with its `writable` arguments and the `largest` finite magnitude that it computes. */
const limitsMet = kernel => LIMITS.filter(({ isMet }) => isMet(kernel));

/** The verdict, or a failure if it is a decline that none of these limits explains. */
function judgeDecline(verdict, limits) {
  const explains = ({ feature, reason }) => verdict.lacks.includes(feature) && reason.test(verdict.detail);
  if (verdict.outcome !== 'declined' || limits.some(explains)) return verdict;
  return { outcome: 'failed', detail: `declined without cause: ${verdict.detail.replace(/.*\n\s*/, '')}` };
}

/** The same, as a case file says it. */
const needs = limits => (limits.length > 0 ? [...new Set(limits.map(({ feature }) => feature))] : undefined);

module.exports = { limitsMet, judgeDecline, needs };
