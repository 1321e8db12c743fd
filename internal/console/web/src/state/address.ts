import { computed, signal } from "@preact/signals";

// All that a shared link must show is in the fragment, as in "#model=sprinkler&see.WetGrass=true&do.Rain=false".
const fragment = signal(location.hash.slice(1));
addEventListener("hashchange", () => {
  fragment.value = location.hash.slice(1);
});

/** New values of parameters; "" removes one. */
export type Changes = Record<string, string>;

export const parameters = computed(() => new URLSearchParams(fragment.value));

const parameter = (name: string) => computed(() => parameters.value.get(name) ?? "");

export const address = {
  view: parameter("view"),
  model: parameter("model"),
  panel: parameter("panel"),
  node: parameter("node"),
  around: parameter("around"),
  whole: parameter("whole"),
  /** How many samples estimate the beliefs; without it they are exact. */
  samples: parameter("samples"),
  target: parameter("target"),
  /** The search whose evaluation the Judge panel shows, and its target. */
  job: parameter("job"),
  judged: parameter("judged"),
  /** Given while a model may not exist yet: "time" if it is to be dynamic. */
  draft: parameter("draft"),
};

/** The present address with some changes. */
export function linkTo(changes: Changes): string {
  const next = new URLSearchParams(fragment.value);
  for (const [name, value] of Object.entries(changes)) {
    if (value) next.set(name, value);
    else next.delete(name);
  }
  return `#${next}`;
}

/** The address of a model, without evidence or selection. */
export function linkToModel(name: string, more: Changes = {}): string {
  return `#${new URLSearchParams({ model: name, ...more })}`;
}

export function go(link: string, how: "pushState" | "replaceState" = "pushState"): void {
  if (link === location.hash) return;
  history[how](null, "", link);
  fragment.value = location.hash.slice(1);
}

/** Returns a `go` for the end of slow work. It does nothing if the user has moved on meanwhile. */
export function goLater(): (link: string) => void {
  const start = fragment.peek();
  return (link) => fragment.peek() === start && go(link);
}

/** Opens a node, in the editor if that is open. */
export function selectNode(name: string, more: Changes = {}): void {
  go(linkTo({ node: name, panel: address.panel.value === "edit" ? "edit" : "", ...more }));
}
