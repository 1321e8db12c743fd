import { computed, signal } from "@preact/signals";
import { go, parameters } from "./address";

/** "see" observes a state; "do" forces it, cutting the node from its parents. */
export type Verb = "see" | "do";

export interface Finding {
  verb: Verb;
  node: string;
  state: string;
}

/** What a plain click on a state does. */
export const clickVerb = signal<Verb>("see");

const isFinding = (key: string) => /^(see|do)\./.test(key);

// A string, so that `findings` keeps its identity while other parts of the address change.
const encoded = computed(() => JSON.stringify([...parameters.value].filter(([key]) => isFinding(key))));

export const findings = computed<Finding[]>(() =>
  JSON.parse(encoded.value).map(([key, state]: [string, string]) => {
    const verb = key.startsWith("do.") ? "do" : "see";
    return { verb, node: key.slice(verb.length + 1), state };
  }),
);

/** The present address with other findings. They keep their order, so the last is the newest. */
export function linkWith(next: Finding[]): string {
  const kept = [...parameters.value].filter(([key]) => !isFinding(key));
  const added = next.map(({ verb, node, state }) => [`${verb}.${node}`, state]);
  return `#${new URLSearchParams([...kept, ...added])}`;
}

export function setFindings(next: Finding[]): void {
  go(linkWith(next));
}

export function findingText({ verb, node, state }: Finding): string {
  return verb === "do" ? `do(${node} = ${state})` : `${node} = ${state}`;
}

/** Sets a node's finding, or clears it if it is that one already. */
export function toggleFinding(finding: Finding): void {
  const present = findings.value.find(({ node }) => node === finding.node);
  const others = findings.value.filter((other) => other !== present);
  const same = present?.verb === finding.verb && present.state === finding.state;
  setFindings(same ? others : [...others, finding]);
}

/** The findings as the `evidence` and `do` of a query. */
export function asQuery(all: Finding[]) {
  const states = (verb: Verb) =>
    Object.fromEntries(all.filter((finding) => finding.verb === verb).map(({ node, state }) => [node, state]));
  return { evidence: states("see"), do: states("do") };
}
