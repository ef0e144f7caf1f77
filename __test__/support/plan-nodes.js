// Ways into the tree that `explain` gives.

/** The nodes of one operator, each before its children. */
export function nodesOf(node, operator) {
  const below = node.children.flatMap((child) => nodesOf(child, operator));
  return node.operator === operator ? [node, ...below] : below;
}

export async function algorithmsOf(query, operator, options) {
  return nodesOf(await query.explain(options), operator).map((node) => node.algorithm);
}

/** Runs the query, and gives the figures of its outermost node of one operator. */
export async function analyzed(query, operator) {
  return nodesOf(await query.explain({ analyze: true }), operator)[0];
}
