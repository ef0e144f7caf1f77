import { availableParallelism, cpus, totalmem } from 'node:os';
import Benchmark from 'benchmark';
import {
  formatCount,
  formatMebibytes,
  formatSeconds,
  formatStall,
  markdownTable,
} from './markdown.js';
import { summarize, verdict } from './statistics.js';

/**
 * @typedef {object} Result
 * @property {string} workload
 * @property {number} rows
 * @property {string} memory
 * @property {number} target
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
  const ratios = summaries.flatMap(ratioRows);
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
