import type { JoinAlgorithm } from '../plan.js';
import type { RunOptions } from '../run/run.js';

/** How a query is explained. */
export interface ExplainOptions extends RunOptions {
  /** Whether to run the query, dropping its rows, and give each operator's figures. */
  analyze?: boolean;
}

/** An operator of a plan. It is plain data, which `String` and `console.log` show as a tree. */
export interface PlanNode {
  operator:
    | ('result' | 'scan' | 'filter' | 'project' | 'sort' | 'limit' | 'join' | 'aggregate')
    | ('distinct' | 'top' | 'explode' | 'concat' | 'merge' | 'script');
  algorithm?:
    | JoinAlgorithm
    | ('csv' | 'rows' | 'temp' | 'table' | 'key' | 'index')
    | ('external' | 'top-k' | 'presorted' | 'sort');
  /** Its file, keys or condition, for people to read. */
  detail?: string;
  /** Its inputs, the left one first. */
  children: PlanNode[];

  /** The rows that it gave. This figure, like those below, comes only with `analyze`. */
  rows?: number;
  ms?: number;
  /** Of the root, in bytes. */
  peakMemory?: number;
  /** Its own pages, in memory or on disk. Those of the root are the query's totals. */
  pagesRead?: number;
  pagesWritten?: number;
  spilledBytes?: number;
  /** Of a sort: its sorted runs, its merge passes, and the most runs that one merge takes. */
  runs?: number;
  passes?: number;
  fanIn?: number;
  /** Of page and block nested loops: the pages of each side, and the left ones in a block. */
  leftPages?: number;
  rightPages?: number;
  blockPages?: number;

  /** The tree from this node down, with a line for each operator. */
  toString(): string;
}

const INSPECT = Symbol.for('nodejs.util.inspect.custom');

const COUNTS = [
  ...(['pagesRead', 'pagesWritten', 'spilledBytes', 'runs', 'passes', 'fanIn'] as const),
  ...(['leftPages', 'rightPages', 'blockPages'] as const),
];

/** Gives each node its ways to print. They are not enumerable, so it still equals its own JSON. */
export function printable(root: PlanNode): PlanNode {
  for (const { node } of descend(root)) {
    const print = { value: () => treeOf(node) };
    Object.defineProperties(node, { toString: print, [INSPECT]: print });
  }
  return root;
}

function treeOf(root: PlanNode): string {
  return Array.from(descend(root), ({ node, branch }) => branch + lineOf(node)).join('\n');
}

/** Each node before its children. It does not recurse, as a plan may be thousands deep. */
function* descend(root: PlanNode): Generator<{ node: PlanNode; branch: string }> {
  const waiting = [{ node: root, branch: '', indent: '' }];
  for (let place; (place = waiting.pop());) {
    yield place;
    const { node, indent } = place;
    for (const [fromEnd, child] of node.children.toReversed().entries()) {
      const [branch, trunk] = fromEnd === 0 ? ['└─ ', '   '] : ['├─ ', '│  '];
      waiting.push({ node: child, branch: indent + branch, indent: indent + trunk });
    }
  }
}

function lineOf(node: PlanNode): string {
  const { operator, algorithm, detail } = node;
  const figures = figuresOf(node).join(' ');
  const words = [operator, algorithm && `(${algorithm})`, detail, figures && ` [${figures}]`];
  return words.filter(Boolean).join(' ');
}

/** Counts of zero are left out, since most operators touch no pages. */
function figuresOf(node: PlanNode): string[] {
  const { rows, ms, peakMemory } = node;
  const figures = [];
  if (rows !== undefined) figures.push(`rows=${rows}`);
  if (ms !== undefined) figures.push(`ms=${ms.toFixed(1)}`);
  if (peakMemory !== undefined) figures.push(`peakMemory=${(peakMemory / 2 ** 20).toFixed(1)}MiB`);
  for (const name of COUNTS) if (node[name]) figures.push(`${name}=${node[name]}`);
  return figures;
}
