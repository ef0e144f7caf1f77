// What is known of the values in a callback's source, and the variables that hold them.

import type { AnyNode } from 'acorn';

/**
 * - `row`: the callback's argument, whose every property is an expression
 * - `expr`: certainly an expression
 * - `derived`: what an unseen function made of a row or an expression
 * - a map: an array or object literal, by property
 * - `other`: anything else, such as a variable that holds an expression or else null
 */
export type Known = 'row' | 'expr' | 'derived' | 'other' | Map<string, Known>;

/** What is known of a value that is one of two. */
export function either(a: Known, b: Known): Known {
  return a === b ? a : 'other';
}

/** What is known of a property, whose `key` is undefined if it is computed. */
export function propertyOf(owner: Known, key: string | undefined): Known {
  if (owner instanceof Map) return (key === undefined ? undefined : owner.get(key)) ?? 'other';
  return owner === 'row' ? 'expr' : owner;
}

export function keyOf(key: AnyNode, computed: boolean): string | undefined {
  if (key.type === 'Literal') return String(key.value);
  return key.type === 'Identifier' && !computed ? key.name : undefined;
}

export function listOf(items: Known[]): Known {
  return new Map(items.map((item, index) => [String(index), item]));
}

export function holdsExpressions(value: Known): boolean {
  return value instanceof Map ? [...value.values()].some(holdsExpressions) : value !== 'other';
}

/** The variables of a block, a function or a branch. */
export class Scope {
  readonly #variables = new Map<string, Known>();
  readonly #parent: Scope | undefined;

  constructor(parent?: Scope) {
    this.#parent = parent;
  }

  get(name: string): Known {
    return this.#variables.get(name) ?? this.#parent?.get(name) ?? 'other';
  }

  declare(name: string, value: Known): void {
    this.#variables.set(name, value);
  }

  /** An assignment in an inner scope may not run, so outside it the old value may remain. */
  assign(name: string, value: Known): void {
    if (!this.#variables.has(name)) this.#parent?.assign(name, either(this.get(name), value));
    this.declare(name, value);
  }
}
