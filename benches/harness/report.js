import { availableParallelism, cpus, totalmem } from 'node:os';
import Benchmark from 'benchmark';
import { TARGETS } from '../workloads.js';
import { formatMebibytes, formatSeconds, markdownTable } from './markdown.js';
import { summarize, verdict } from './statistics.js';

/**
 * @typedef {object} Result
 * @property {string} workload
 * @property {number} rows
 * @property {{ engine: string, costs: import('./observe.js').Cost[] }[]} contenders
 */

export function describeMachine() {
  const memory = `${Math.round(totalmem() / 2 ** 30)} GiB`;
  return `${cpus()[0].model}, ${availableParallelism()} cores, ${memory}; ${Benchmark.platform}`;
}

/** @param {Result[]} results */
export function report(results, { suite, memory, threads, runs }) {
  const summaries = results.map(({ workload, contenders }) => ({
    workload,
    engines: contenders.map(({ engine, costs }) => ({ engine, ...summarize(costs) })),
  }));
  const [{ rows, contenders }] = results;
  const versions = contenders.map(({ engine, costs }) => `${engine} ${costs[0].version}`);
  const ratios = summaries.flatMap(ratioRows);
  const paragraphs = [
    `Suite \`${suite}\`, ${rows.toLocaleString('en')} rows; threads: ${threads}; runs: ${runs}. ` +
      `Spillway has ${memory}, its peers no limit.`,
    ratios.length > 0 && markdownTable(ratios),
    markdownTable(summaries.flatMap(costRows)),
    contenders.length > 1 ? 'The answers are equal.' : 'One engine ran: no answers were compared.',
    `${describeMachine()}; ${versions.join(', ')}.`,
  ];
  return paragraphs.filter(Boolean).join('\n\n');
}

/** One row, or none unless both Spillway and a peer ran. */
function ratioRows({ workload, engines }) {
  const spillway = engines.find(({ engine }) => engine === 'spillway');
  const [peer] = engines
    .filter((other) => other !== spillway)
    .sort((a, b) => a.seconds - b.seconds);
  if (!spillway || !peer) return [];
  const target = TARGETS[workload];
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

function costRows({ workload, engines }) {
  return engines.map(({ engine, seconds, times, peakBytes, growthBytes, stallMs }) => ({
    workload,
    engine,
    median: formatSeconds(seconds),
    range: `${formatSeconds(Math.min(...times))} to ${formatSeconds(Math.max(...times))}`,
    'peak RSS': formatMebibytes(peakBytes),
    growth: formatMebibytes(growthBytes),
    'longest stall': `${Math.ceil(stallMs)} ms`,
  }));
}
