import { createRequire } from 'node:module';
import type { AnyNode, Function as FunctionNode, Options } from 'acorn';
import { Memo } from '../memo.js';
import type { Review } from './flow.js';

// The parser and the analysis are loaded on first use, as most programs never need them.
const require = createRequire(import.meta.url);

/** A cheap test that spares most callbacks the parser. */
export function mayMisuseOperators(source: string): boolean {
  return /&&|\|\||==|[?!]|\b(?:if|while|for|switch)\b/.test(source);
}

const reviews = new Memo<Review>();

/**
 * Looks for operators on expressions, in a function that is given `rows` rows. A name in `builders`
 * is taken to be this package's function.
 */
export function reviewSource(source: string, rows: number, builders: ReadonlySet<string>): Review {
  return reviews.get(`${rows} ${[...builders].join()} ${source}`, () => {
    const parsed = parseFunction(source);
    if (!parsed) return { explainsUnused: false };
    const { reviewFunction } = require('./flow.js') as typeof import('./flow.js');
    return reviewFunction(parsed.node, parsed.text, rows, builders);
  });
}

// The function is cut off from the module or class around it, which may allow more than a script.
const LENIENT: Options = {
  ecmaVersion: 'latest',
  allowImportExportEverywhere: true,
  allowSuperOutsideMethod: true,
  checkPrivateFields: false,
};

/** Gives nothing for a bound or native function, which has no source. */
function parseFunction(source: string): { node: FunctionNode; text: string } | undefined {
  const { parseExpressionAt } = require('acorn') as typeof import('acorn');
  // A method's source is not an expression until a class is put around it.
  for (const text of [`(${source})`, `(class { ${source} })`]) {
    try {
      const node = unwrapMethod(parseExpressionAt(text, 0, LENIENT));
      if (node && 'params' in node) return { node, text };
    } catch (error) {
      if (!(error instanceof SyntaxError)) throw error;
    }
  }
  return undefined;
}

function unwrapMethod(node: AnyNode): AnyNode | undefined {
  if (node.type !== 'ClassExpression') return node;
  const [member] = node.body.body;
  return member?.type === 'MethodDefinition' ? member.value : undefined;
}
