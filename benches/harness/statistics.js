import Benchmark from 'benchmark';

/** With fewer runs a side, even samples that do not overlap can be chance at the 5% level. */
const RUNS_FOR_A_VERDICT = 4;

/** Time is the median of the runs. Memory and stalls are promises, so they are the worst. */
export function summarize(costs) {
  const worst = (measure) => Math.max(...costs.map((cost) => cost[measure]));
  const times = costs.map(({ seconds }) => seconds);
  return {
    times,
    seconds: median(times),
    peakBytes: worst('peakBytes'),
    growthBytes: worst('growthBytes'),
    stallMs: worst('stallMs'),
  };
}

/** Whether `times` beat `peerTimes` by the factor `target`, by the Mann-Whitney U test. */
export function verdict(times, peerTimes, target) {
  if (times.length < RUNS_FOR_A_VERDICT) return 'too few runs';
  const handicapped = benchmarkOf(times.map((seconds) => seconds * target));
  return { 1: 'met', 0: 'too close to call', '-1': 'missed' }[
    handicapped.compare(benchmarkOf(peerTimes))
  ];
}

export function geometricMean(values) {
  return Math.exp(values.reduce((sum, value) => sum + Math.log(value), 0) / values.length);
}

/** Benchmark's own sampling loops inside one process, so it is given the samples instead. */
function benchmarkOf(times) {
  const benchmark = new Benchmark();
  benchmark.stats.sample = times;
  return benchmark;
}

function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return (sorted[Math.floor(middle)] + sorted[Math.ceil(middle)]) / 2;
}
