import { allParents, namesOf } from "../api/models";
import type { NodeDefinition } from "../api/types";
import { address } from "../state/address";
import { findings } from "../state/findings";

/** More cards than this are too many to read at once. */
export const mostCards = 120;

/** The part of a network that is drawn. */
export interface Scope {
  nodes: NodeDefinition[];
  /** Given if they are only this node and its Markov blanket: its parents, its children and their other parents. */
  center?: string;
}

/** What the address asks to see. A large network is a tangle as a whole, so it opens around a node named there. */
export function scopeOf(nodes: NodeDefinition[]): Scope {
  const named = [address.around.value];
  if (nodes.length > mostCards && !address.whole.value) {
    named.push(address.node.value, address.target.value, ...findings.value.map(({ node }) => node), hub(nodes));
  }
  const known = new Set(namesOf(nodes));
  const center = named.find((name) => known.has(name));
  if (!center) return { nodes };
  const families = nodes.map((node) => [node.name, ...allParents(node)]);
  const near = new Set(families.filter((family) => family.includes(center)).flat());
  return { nodes: nodes.filter(({ name }) => near.has(name)), center };
}

/** The first node with the most parents. */
function hub(nodes: NodeDefinition[]): string {
  return nodes.reduce((best, node) => ((node.parents?.length ?? 0) > (best.parents?.length ?? 0) ? node : best)).name;
}
