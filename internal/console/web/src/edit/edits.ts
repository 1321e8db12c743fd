// The edits of a network. Each asks first if it costs data or a given table.
import { ApiError } from "../api/client";
import { allParents, nodeNamed } from "../api/models";
import type { Kind, Model, NodeDefinition, NodePatch, Table } from "../api/types";
import type { Point } from "../graph/geometry";
import { address, go, linkTo } from "../state/address";
import { findings, linkWith } from "../state/findings";
import { counted } from "../ui/format";
import { change } from "./change";
import { dropped, kept, type Regrouping, regroupedColumns, regroupedRows } from "./reshape";

/** The list that holds an arrow: of the same step, or of the one before. */
export type Lag = "parents" | "previous";

/** What a node's counts are worth in each row, once they have become its prior. */
const carried = 10;

const nodeIn = (model: Model, name: string) => nodeNamed(model, name) as NodeDefinition;

/** Asks whether to go on, if there are any costs. */
function accepted(costs: (string | false)[]): boolean {
  const real = costs.filter((cost) => cost);
  return real.length === 0 || confirm(`${real.join(" ")} Go on?`);
}

/** A node's given numbers, with each parent's states and its own regrouped. */
function regrouped(
  model: Model,
  node: NodeDefinition,
  regroup: (parent: string, lag: Lag) => Regrouping | undefined,
  columns?: number[][],
): NodePatch {
  const axes = (lag: Lag) =>
    (node[lag] ?? []).map((name) => regroup(name, lag) ?? kept(nodeIn(model, name).states.length));
  const all = [...axes("previous"), ...axes("parents")];
  const table = (given: Table, parents: Regrouping[]) =>
    regroupedRows(columns ? regroupedColumns(given, columns) : given, parents);
  const list = (given: number[]) =>
    regroupedRows(
      given.map((value) => [value]),
      all,
    ).flat();
  return {
    name: node.name,
    table: node.table && table(node.table, all),
    utilities: node.utilities && list(node.utilities),
    strength: Array.isArray(node.strength) ? list(node.strength) : undefined,
    initial: node.initial?.table && { ...node.initial, table: table(node.initial.table, axes("parents")) },
  };
}

const childrenOf = (model: Model, name: string) => model.nodes.filter((node) => allParents(node).includes(name));

function averaging(nodes: NodeDefinition[], parent: string): string | false {
  const given = nodes.filter(({ table, utilities }) => table ?? utilities).map(({ name }) => name);
  return given.length > 0 && `The given numbers of ${given.join(", ")} are averaged over the states of ${parent}.`;
}

/** Makes the address follow a node's new name, or with "" its removal. Its finding goes, as its state may have. */
function follow(model: Model, from: string, to: string): void {
  if (address.model.value !== model.name) return;
  go(linkWith(findings.value.filter(({ node }) => node !== from)), "replaceState");
  const naming = (["node", "around", "target"] as const).filter((key) => address[key].value === from);
  go(linkTo(Object.fromEntries(naming.map((key) => [key, to]))), "replaceState");
}

export function positionOf({ x, y }: Point): number[] {
  return [Math.round(x), Math.round(y)];
}

/** Gives nodes positions. Those of all others that are drawn are written too, so that nothing jumps. */
export function moveNodes(model: Model, title: string, centers: Map<string, Point>) {
  const moved = model.nodes.flatMap((node) => {
    const center = centers.get(node.name);
    return center && `${positionOf(center)}` !== `${node.position}` ? { node, position: positionOf(center) } : [];
  });
  const nodes = moved.map(({ node, position }) => ({ name: node.name, position }));
  const inverse = moved.map(({ node }) => ({ name: node.name, position: node.position ?? [] }));
  return change(model, title, { nodes }, { nodes: inverse });
}

/** Takes all positions away, which leaves the layout to the page. */
export function arrange(model: Model) {
  const nodes = model.nodes.map(({ name }) => ({ name, position: [] }));
  return change(
    model,
    "arranging",
    { nodes },
    { nodes: model.nodes.map(({ name, position = [] }) => ({ name, position })) },
  );
}

export function addNode(model: Model, name: string, kind: Kind, states: string[]) {
  const node = kind === "utility" ? { name, kind, utilities: [0] } : { name, kind, states };
  return change(model, `adding ${name}`, { add: [node] });
}

export async function renameNode(model: Model, from: string, to: string) {
  await change(model, `renaming ${from}`, { rename: { [from]: to } }, { rename: { [to]: from } });
  follow(model, from, to);
}

export async function removeNode(model: Model, { name, states, table, utilities }: NodeDefinition) {
  const costs = [
    model.rows > 0 && states.length > 0 && `What ${counted(model.rows, "row")} have shown of ${name} is lost.`,
    !!(table ?? utilities?.some(Boolean)) && "Its given numbers are lost.",
    averaging(childrenOf(model, name), name),
  ];
  if (!accepted(costs)) return;
  await change(model, `removing ${name}`, (current) => ({
    remove: [name],
    nodes: childrenOf(current, name)
      .filter((child) => child.name !== name)
      .map((child) => regrouped(current, child, (parent) => (parent === name ? dropped(states.length) : undefined))),
  }));
  follow(model, name, "");
}

export async function addArrow(model: Model, from: string, to: string, lag: Lag) {
  if (nodeIn(model, to)[lag]?.includes(from)) return;
  const add = (carry?: number) =>
    change(model, `the arrow to ${to}`, (current) => ({
      nodes: [{ name: to, [lag]: [...(nodeIn(current, to)[lag] ?? []), from], carry }],
    }));
  try {
    await add();
  } catch (error) {
    if (!(error instanceof ApiError && error.failure.option === "carry")) throw error;
    const loss = `The model has not kept its rows, so the counts of ${to} cannot be divided by ${from}.`;
    const rest = `They are lost, and its present table becomes its prior, worth ${carried} observations a row.`;
    if (accepted([loss, rest])) await add(carried);
  }
}

export async function removeArrow(model: Model, from: string, to: string, lag: Lag) {
  const merging =
    model.rows > 0 && !model.keep_rows && `The counts of ${to} are summed over ${from}, and cannot be divided again.`;
  if (!accepted([merging, averaging([nodeIn(model, to)], from)])) return;
  await change(model, `removing the arrow to ${to}`, (current) => {
    const [node, size] = [nodeIn(current, to), nodeIn(current, from).states.length];
    const numbers = regrouped(current, node, (parent, list) =>
      parent === from && list === lag ? dropped(size) : undefined,
    );
    const rest = node[lag]?.filter((parent) => parent !== from) ?? [];
    return {
      nodes: [{ ...numbers, [lag]: rest, ...(lag === "previous" && rest.length === 0 && { initial: undefined }) }],
    };
  });
}

/** Gives a node's states new names, in their order; equal names merge. Names beyond them are new states. */
export async function setStates(model: Model, { name, states: old }: NodeDefinition, names: string[]) {
  const states = [...new Set(names)];
  const groups = states.map((state) => [...old.keys()].filter((index) => names[index] === state));
  const merges = groups.some((group) => group.length > 1);
  const costs = [
    merges && model.rows > 0 && "The counts of merged states are added, and cannot be told apart again.",
    merges && averaging(childrenOf(model, name), name),
  ];
  if (!accepted(costs)) return;
  const renamed = old.map((state, index) => [state, names[index] as string]).filter(([from, to]) => from !== to);
  const regroup = (parent: string) => (parent === name ? { size: old.length, groups } : undefined);
  await change(model, `the states of ${name}`, (current) => ({
    nodes: [
      {
        ...regrouped(current, nodeIn(current, name), regroup, groups),
        states,
        rename_states: Object.fromEntries(renamed),
      },
      ...childrenOf(current, name)
        .filter((child) => child.name !== name)
        .map((child) => regrouped(current, child, regroup)),
    ],
  }));
  follow(model, name, name);
}
