import { type Call, modelPath, requestJSON } from "./client";
import type { Model, NodeDefinition } from "./types";

export async function readModel(name: string, call: Call = {}): Promise<Model> {
  return withStates(await requestJSON<Model>("GET", modelPath(name), call));
}

/** Gives utility nodes an empty list of states. */
export function withStates(model: Model): Model {
  return { ...model, nodes: model.nodes.map((node) => ({ ...node, states: node.states ?? [] })) };
}

export function isChance({ kind = "chance" }: NodeDefinition): boolean {
  return kind === "chance";
}

export function isDynamic(model: Model): boolean {
  return model.nodes.some(({ previous }) => previous?.length);
}

/** Whether it is an influence diagram. */
export function decides(model: Model): boolean {
  return !model.nodes.every(isChance);
}

export function nodeNamed(model: Model, name: string): NodeDefinition | undefined {
  return model.nodes.find((node) => node.name === name);
}

export function namesOf(nodes: { name: string }[]): string[] {
  return nodes.map(({ name }) => name);
}

/** A node's parents in the step before and in its own, in the order of its table. */
export function allParents({ previous = [], parents = [] }: NodeDefinition): string[] {
  return [...previous, ...parents];
}

/** Some nodes with all their descendants. */
export function withDescendants(model: Model, roots: string[]): Set<string> {
  const found = new Set(roots);
  for (const name of found) {
    for (const node of model.nodes) if (node.parents?.includes(name)) found.add(node.name);
  }
  return found;
}
