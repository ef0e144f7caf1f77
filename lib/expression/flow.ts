// Follows a callback's row through its source, in one pass, to find JavaScript's operators on
// expressions. It reports only what is certain to be an expression, so that `min ?? 0` and a test
// of whether an optional condition has been set are left alone.

import type * as ast from 'acorn';
import {
  either,
  holdsExpressions,
  keyOf,
  listOf,
  propertyOf,
  Scope,
  type Known,
} from './bindings.js';
import type { Misuse } from './operator-error.js';

export interface Review {
  finding?: { misuse: Misuse; code: string };
  /** Whether the source can account for a condition that was built and not used. */
  explainsUnused: boolean;
}

export function reviewFunction(
  node: ast.Function,
  text: string,
  rows: number,
  builders: ReadonlySet<string>,
): Review {
  const flow = new Flow(text, builders);
  flow.enter(node, Array<Known>(rows).fill('row'), new Scope());
  const { finding, losesTrack, storesExpressions, chooses } = flow;
  return { finding, explainsUnused: !losesTrack || (storesExpressions && chooses) };
}

const EQUALITIES = new Set(['==', '!=', '===', '!==']);
const LOGICAL_ASSIGNMENTS = new Set(['&&=', '||=', '??=']);

class Flow {
  finding: Review['finding'];
  /** Expressions went where they cannot be followed, such as into a helper. */
  losesTrack = false;
  /** With `chooses`, this marks a callback that builds several expressions and picks among them. */
  storesExpressions = false;
  /** An ordinary value decides what runs, or which property is read. */
  chooses = false;

  readonly #text: string;
  readonly #builders: ReadonlySet<string>;
  /** What each visited node turned out to be. */
  readonly #known = new Map<ast.AnyNode, Known>();

  constructor(text: string, builders: ReadonlySet<string>) {
    this.#text = text;
    this.#builders = builders;
  }

  enter(node: ast.Function, args: Known[], outer: Scope): void {
    const scope = new Scope(outer);
    this.#bindList(node.params, listOf(args), scope, 'declare');
    this.#visit(node.body, scope);
  }

  #visit(node: ast.AnyNode | null | undefined, scope: Scope): Known {
    if (!node) return 'other';
    const known = this.#evaluate(node, scope) ?? 'other';
    this.#known.set(node, known);
    return known;
  }

  #evaluate(node: ast.AnyNode, scope: Scope): Known | void {
    switch (node.type) {
      case 'Identifier':
        return scope.get(node.name);
      case 'MemberExpression':
        return this.#member(node, scope);
      case 'CallExpression':
        return this.#call(node, scope);
      case 'ChainExpression':
        return this.#visit(node.expression, scope);
      case 'SequenceExpression':
        return node.expressions.map((part) => this.#visit(part, scope)).at(-1);
      case 'ArrayExpression':
        return listOf(node.elements.map((element) => this.#visit(element, scope)));
      case 'ObjectExpression':
        return this.#object(node, scope);
      case 'VariableDeclarator':
        return this.#bind(node.id, this.#visit(node.init, scope), scope, 'declare');
      case 'AssignmentExpression':
        return this.#assignment(node, scope);
      case 'LogicalExpression':
        return this.#logical(node.operator, node, scope);
      case 'UnaryExpression':
        this.#visit(node.argument, scope);
        if (node.operator === '!' && this.#decides(node.argument)) this.#report('!', node);
        return;
      case 'BinaryExpression': {
        const operands = [this.#visit(node.left, scope), this.#visit(node.right, scope)];
        if (EQUALITIES.has(node.operator) && operands.includes('expr'))
          this.#report('equality', node);
        return;
      }
      case 'ConditionalExpression':
      case 'IfStatement':
        this.#visit(node.test, scope);
        this.#checkBranch(node.test);
        return either(
          this.#visit(node.consequent, new Scope(scope)),
          this.#visit(node.alternate, new Scope(scope)),
        );
      case 'WhileStatement':
      case 'DoWhileStatement':
      case 'ForStatement':
        this.#visitChildren(node, new Scope(scope));
        return this.#checkBranch(node.test);
      case 'SwitchStatement':
        this.#visitChildren(node, new Scope(scope));
        return this.#checkBranch(node.discriminant);
      case 'SwitchCase':
        this.#visitChildren(node, new Scope(scope));
        return this.#checkBranch(node.test);
      case 'ArrowFunctionExpression':
      case 'FunctionExpression':
      case 'FunctionDeclaration':
        this.losesTrack = true;
        return this.enter(node, [], scope);
      case 'CatchClause': {
        const inner = new Scope(scope);
        if (node.param) this.#bind(node.param, 'other', inner, 'declare');
        return this.#visit(node.body, inner);
      }
      case 'ForOfStatement':
        this.losesTrack = true;
        return this.#visitChildren(node, new Scope(scope));
      case 'BlockStatement':
      case 'ForInStatement':
        return this.#visitChildren(node, new Scope(scope));
      default:
        return this.#visitChildren(node, scope);
    }
  }

  #visitChildren(node: ast.AnyNode, scope: Scope): void {
    for (const child of Object.values(node).flat()) {
      if (isNode(child)) this.#visit(child, scope);
    }
  }

  #member(node: ast.MemberExpression, scope: Scope): Known {
    const owner = this.#visit(node.object, scope);
    const key = keyOf(node.property, node.computed);
    this.#visit(node.property, scope);
    if (owner instanceof Map && key === undefined) this.storesExpressions = this.chooses = true;
    return propertyOf(owner, key);
  }

  #call(node: ast.CallExpression, scope: Scope): Known {
    const callee = this.#visit(node.callee, scope);
    const args = node.arguments.map((argument) => this.#visit(argument, scope));
    if (callee === 'expr' || this.#builders.has(calleeName(node))) return 'expr';
    if (!args.some(holdsExpressions)) return callee === 'derived' ? 'derived' : 'other';
    this.losesTrack = true;
    return 'derived';
  }

  #object(node: ast.ObjectExpression, scope: Scope): Known {
    const properties = new Map<string, Known>();
    for (const property of node.properties) {
      this.#visitChildren(property, scope);
      if (property.type !== 'Property') continue;
      const key = keyOf(property.key, property.computed);
      if (key !== undefined) properties.set(key, this.#known.get(property.value)!);
    }
    return properties;
  }

  #assignment(node: ast.AssignmentExpression, scope: Scope): Known {
    const value = LOGICAL_ASSIGNMENTS.has(node.operator)
      ? this.#logical(node.operator.slice(0, 2) as ast.LogicalOperator, node, scope)
      : this.#visit(node.right, scope);
    this.#bind(node.left, value, scope, 'assign');
    return value;
  }

  #logical(
    operator: ast.LogicalOperator,
    node: ast.LogicalExpression | ast.AssignmentExpression,
    scope: Scope,
  ): Known {
    const left = this.#visit(node.left, scope);
    const right = this.#visit(node.right, new Scope(scope));
    // `(flag && x) || y` picks one of two expressions by an ordinary value.
    const isChoice =
      operator !== '&&' && node.left.type === 'LogicalExpression' && node.left.operator === '&&';
    // `big(r) || small(r)` means `or`, while `optional(r) || lit(true)` means a default.
    const joinsHelpers =
      operator === '||' &&
      left === 'derived' &&
      right !== 'other' &&
      calleeName(node.right) !== 'lit';
    if (joinsHelpers || (!isChoice && this.#decides(node.left))) this.#report(operator, node);
    this.chooses ||= left === 'other' && right !== 'other';
    return either(left, right);
  }

  #checkBranch(test: ast.AnyNode | null | undefined): void {
    if (!test) return;
    if (this.#decides(test)) this.#report('branch', test);
    this.chooses ||= this.#known.get(test) === 'other';
  }

  /** Whether the truth of a visited node can come down to that of an expression. */
  #decides(node: ast.AnyNode): boolean {
    if (this.#known.get(node) === 'expr') return true;
    return node.type === 'LogicalExpression' && this.#decides(node.right);
  }

  #bind(target: ast.Pattern, value: Known, scope: Scope, how: 'declare' | 'assign'): void {
    switch (target.type) {
      case 'Identifier':
        this.storesExpressions ||= value !== 'row' && holdsExpressions(value);
        return scope[how](target.name, value);
      case 'AssignmentPattern':
        this.#visit(target.right, scope);
        return this.#bind(target.left, value, scope, how);
      case 'RestElement':
        return this.#bind(target.argument, value, scope, how);
      case 'ArrayPattern':
        return this.#bindList(target.elements, value, scope, how);
      case 'ObjectPattern':
        for (const part of target.properties) {
          if (part.type === 'RestElement') this.#bind(part, value, scope, how);
          else
            this.#bind(part.value, propertyOf(value, keyOf(part.key, part.computed)), scope, how);
        }
        return;
      case 'MemberExpression': {
        const owner = this.#visit(target.object, scope);
        if (owner instanceof Map) owner.clear();
        this.losesTrack = true;
      }
    }
  }

  #bindList(
    targets: (ast.Pattern | null)[],
    list: Known,
    scope: Scope,
    how: 'declare' | 'assign',
  ): void {
    targets.forEach((target, index) => {
      const rest = index === 0 ? list : 'other';
      const value = target?.type === 'RestElement' ? rest : propertyOf(list, String(index));
      if (target) this.#bind(target, value, scope, how);
    });
  }

  #report(misuse: Misuse, { start, end }: ast.AnyNode): void {
    this.finding ??= { misuse, code: this.#text.slice(start, end).replaceAll(/\s+/g, ' ') };
  }
}

function isNode(value: unknown): value is ast.AnyNode {
  return typeof value === 'object' && value !== null && 'type' in value;
}

/** The `f` of `f()`, `module.f()` and a compiler's `(0, module.f)()`. Otherwise it is empty. */
function calleeName(node: ast.AnyNode): string {
  if (node.type !== 'CallExpression') return '';
  const callee =
    node.callee.type === 'SequenceExpression' ? node.callee.expressions.at(-1)! : node.callee;
  const isMember = callee.type === 'MemberExpression';
  return (isMember ? keyOf(callee.property, callee.computed) : keyOf(callee, false)) ?? '';
}
