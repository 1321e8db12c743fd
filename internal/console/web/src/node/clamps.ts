// On the server a clamped table takes the place of the node's prior, so the browser keeps that for the release.
import type { Model, NodeDefinition, Table, TableSource } from "../api/types";

interface Clamp {
  /** Tells this clamp from a later one that was made elsewhere. */
  mark: string;
  before: TableSource;
}

const keyOf = (model: Model, node: NodeDefinition) =>
  JSON.stringify(["clamp", location.pathname, model.name, node.name]);

/** It is rounded, because the server rescales rows. */
function markOf(node: NodeDefinition, table: Table = []): string {
  const checksum = table.flat().reduce((total, cell, i) => total + cell * Math.sin(i + 1), 0);
  return JSON.stringify([node.parents, node.previous, node.states, checksum.toFixed(7)]);
}

export function rememberClamp(model: Model, node: NodeDefinition, clamped: Table | undefined): void {
  const before = node.table
    ? { table: node.table, strength: node.strength, fixed: false }
    : { prior: node.prior ?? model.prior ?? { alpha: 1 } };
  try {
    localStorage.setItem(keyOf(model, node), JSON.stringify({ mark: markOf(node, clamped), before } satisfies Clamp));
  } catch {
    // Without room for it, the release asks for a prior.
  }
}

export function sourceBeforeClamp(model: Model, node: NodeDefinition): TableSource | undefined {
  const clamp: Clamp | null = JSON.parse(localStorage.getItem(keyOf(model, node)) ?? "null");
  return node.fixed && clamp?.mark === markOf(node, node.table) ? clamp.before : undefined;
}
