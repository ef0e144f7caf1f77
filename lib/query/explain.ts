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
  /** In bytes. */
  peakMemory?: number;
  /** Its own pages. Those of the root are the query's totals. */
  pagesRead?: number;
  pagesWritten?: number;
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
  ...(['pagesRead', 'pagesWritten', 'runs', 'passes', 'fanIn'] as const),
  ...(['leftPages', 'rightPages', 'blockPages'] as const),
];

/** Gives each node its ways to print. They are not enumerable, so it still equals its own JSON. */
export function printable(node: PlanNode): PlanNode {
  node.children.forEach(printable);
  const print = { value: () => treeLines(node, '', '').join('\n') };
  return Object.defineProperties(node, { toString: print, [INSPECT]: print });
}

function treeLines(node: PlanNode, branch: string, indent: string): string[] {
  const below = node.children.flatMap((child, at) =>
    at < node.children.length - 1
      ? treeLines(child, `${indent}├─ `, `${indent}│  `)
      : treeLines(child, `${indent}└─ `, `${indent}   `),
  );
  return [branch + lineOf(node), ...below];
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
