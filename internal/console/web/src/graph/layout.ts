import type { Kind, NodeDefinition } from "../api/types";
import { type Face, faceOf } from "./card";
import { type Box, boundsOf, grown, type Point, type Size } from "./geometry";
import { type Course, lagged, placed, straight } from "./placement";
import { pathAlong } from "./routes";

/** What the worker is given. */
export interface Sketch {
  sizes: Size[];
  edges: [from: number, to: number][];
}

/** What the worker returns, in the order of the sketch. */
export interface Arrangement {
  boxes: Box[];
  routes: Point[][];
}

export interface Card {
  name: string;
  kind?: Kind;
  states: string[];
  face: Face;
  box: Box;
}

export interface Arrow extends Course {
  from: string;
  to: string;
}

export interface Layout {
  /** In reading order. */
  cards: Card[];
  arrows: Arrow[];
  bounds: Box;
  /** Given if it is only this node's neighbourhood. */
  center?: string;
}

function arrange(sketch: Sketch, signal: AbortSignal): Promise<Arrangement> {
  const worker = new Worker("assets/layout.js", { type: "module" });
  signal.addEventListener("abort", () => worker.terminate());
  return new Promise<Arrangement>((resolve, reject) => {
    worker.onmessage = ({ data }) => resolve(data);
    worker.onerror = () =>
      reject(new Error("This network could not be drawn whole. Find a node, and draw only its neighbours."));
    worker.postMessage(sketch);
  }).finally(() => worker.terminate());
}

/** Places some nodes and their arrows: at their own positions, unless they are a neighbourhood or have none. */
export async function layOut(
  nodes: NodeDefinition[],
  center: string | undefined,
  signal: AbortSignal,
): Promise<Layout> {
  const indexes = new Map(nodes.map(({ name }, index) => [name, index]));
  const faces = nodes.map((node) => faceOf(node, nodes.length));
  const sizes = faces.map(({ width, height }) => ({ width, height }));
  const links = (kind: "parents" | "previous") =>
    nodes.flatMap((node) =>
      (node[kind] ?? []).filter((from) => indexes.has(from)).map((from) => ({ from, to: node.name })),
    );
  const edges = links("parents").map(({ from, to }) => [indexes.get(from), indexes.get(to)] as [number, number]);
  const centers = nodes.map(({ position: [x, y = 0] = [] }) => (x === undefined ? undefined : { x, y }));
  // A file that puts its nodes in one spot has no layout.
  const given = centers.flatMap((point) => (point ? `${point.x},${point.y}` : []));
  const hasLayout = 2 * new Set(given).size > given.length;
  const { boxes, routes } =
    !center && (hasLayout || nodes.length === 0)
      ? { boxes: placed(sizes, centers), routes: [] }
      : await arrange({ sizes, edges }, signal);

  const boxOf = (name: string) => boxes[indexes.get(name) as number] as Box;
  const cards = nodes.map(({ name, kind, states }, i) => ({
    name,
    kind,
    states,
    face: faces[i] as Face,
    box: boxOf(name),
  }));
  const arrows = [
    ...links("parents").map(({ from, to }, i) => {
      const route = routes[i];
      return {
        from,
        to,
        ...(route ? { path: pathAlong(route), box: boundsOf(route) } : straight(boxOf(from), boxOf(to))),
      };
    }),
    ...links("previous").map(({ from, to }) => ({ from, to, ...lagged(boxOf(from), boxOf(to)) })),
  ];
  const middle = ({ box }: Card) => Math.round(box.y + box.height / 2);
  cards.sort((a, b) => middle(a) - middle(b) || a.box.x - b.box.x);
  return { cards, arrows, center, bounds: grown(boundsOf([...cards, ...arrows].map(({ box }) => box)), 16) };
}

/** The layout with one card elsewhere. */
export function withCardAt(layout: Layout, name: string, box: Box): Layout {
  const cards = layout.cards.map((card) => (card.name === name ? { ...card, box } : card));
  const boxOf = (end: string) => cards.find((card) => card.name === end)?.box as Box;
  const arrows = layout.arrows.map((arrow) => {
    const { from, to, lag } = arrow;
    return from === name || to === name ? { from, to, ...(lag ? lagged : straight)(boxOf(from), boxOf(to)) } : arrow;
  });
  return { ...layout, cards, arrows };
}
