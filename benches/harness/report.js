import { availableParallelism, cpus, totalmem } from 'node:os';
import Benchmark from 'benchmark';
import {
  formatCount,
  formatMebibytes,
  formatSeconds,
  formatStall,
  markdownTable,
} from './markdown.js';
import { geometricMean, summarize, verdict } from './statistics.js';

/**
 * @typedef {object} Result
 * @property {string} workload
 * @property {number} rows
 * @property {string} memory
 * @property {number} target
 * @property {{ of: string, target: number }} [mean]
 * @property {Record<string, string>} [leftOut]
 * @property {{ engine: string, costs: import('./observe.js').Cost[] }[]} contenders
 */

export function describeMachine() {
  const memory = `${Math.round(totalmem() / 2 ** 30)} GiB`;
  return `${cpus()[0].model}, ${availableParallelism()} cores, ${memory}; ${Benchmark.platform}`;
}

/** @param {Result[]} results */
export function report(results, { suite, engines, threads, runs }) {
  const summaries = results.map(({ contenders, ...result }) => ({
    ...result,
    engines: contenders.map(({ engine, costs }) => ({ engine, ...summarize(costs) })),
  }));
  const versions = results.flatMap(({ contenders }) =>
    contenders.map(({ engine, costs }) => `${engine} ${costs[0].version}`),
  );
  const ratios = [...summaries, ...means(summaries)].flatMap(ratioRows);
  const paragraphs = [
    `Suite \`${suite}\`; threads: ${threads}; runs: ${runs}. Only Spillway has a memory limit.`,
    ratios.length > 0 && markdownTable(ratios),
    markdownTable(summaries.flatMap(costRows)),
    results.flatMap((result) => absences(result, engines)).join('\n'),
    describeComparisons(results),
    `${describeMachine()}; ${[...new Set(versions)].join(', ')}.`,
  ];
  return paragraphs.filter(Boolean).join('\n\n');
}

/** Each set of workloads as if it were one, whose times are the geometric means of theirs. */
function means(summaries) {
  const sets = new Map(summaries.flatMap(({ mean }) => (mean ? [[mean.of, mean.target]] : [])));
  return [...sets].flatMap(([name, target]) => {
    const members = summaries.filter(({ mean }) => mean?.of === name);
    if (members.length < 2) return [];
    const engines = members[0].engines.map(({ engine, times }, index) => {
      const over = (read) => geometricMean(members.map((member) => read(member.engines[index])));
      return {
        engine,
        seconds: over(({ seconds }) => seconds),
        times: times.map((_, run) => over((summary) => summary.times[run])),
      };
    });
    return [{ workload: `geometric mean of ${members.length} ${name}`, target, engines }];
  });
}

/** One row, or none unless both Spillway and a peer ran. */
function ratioRows({ workload, target, engines }) {
  const spillway = engines.find(({ engine }) => engine === 'spillway');
  const [peer] = engines
    .filter((other) => other !== spillway)
    .sort((a, b) => a.seconds - b.seconds);
  if (!spillway || !peer) return [];
  return [
    {
      workload,
      Spillway: formatSeconds(spillway.seconds),
      'fastest peer': `${peer.engine}, ${formatSeconds(peer.seconds)}`,
      ratio: `${(peer.seconds / spillway.seconds).toFixed(2)}x`,
      target: `${target}x, ${verdict(spillway.times, peer.times, target)}`,
    },
  ];
}

function costRows({ workload, rows, memory, engines }) {
  return engines.map(({ engine, seconds, times, peakBytes, growthBytes, stallMs }) => ({
    workload,
    rows: formatCount(rows),
    engine: engine === 'spillway' ? `${engine}, ${memory}` : engine,
    median: formatSeconds(seconds),
    range: `${formatSeconds(Math.min(...times))} to ${formatSeconds(Math.max(...times))}`,
    'peak RSS': formatMebibytes(peakBytes),
    growth: formatMebibytes(growthBytes),
    'longest stall': formatStall(stallMs),
  }));
}

function absences({ workload, leftOut = {} }, engines) {
  return Object.entries(leftOut)
    .filter(([engine]) => engines.includes(engine))
    .map(([engine, reason]) => `- ${engine} is left out of \`${workload}\`: ${reason}.`);
}

function describeComparisons(results) {
  const alone = results.filter(({ contenders }) => contenders.length === 1);
  if (alone.length === 0) return 'The answers are equal.';
  if (alone.length === results.length) return 'One engine ran: no answers were compared.';
  return `The answers are equal, but only one engine ran ${alone.map(({ workload }) => workload)}.`;
}
