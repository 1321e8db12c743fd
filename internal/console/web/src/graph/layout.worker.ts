// Lays a graph out in layers. A thousand nodes take seconds, so this runs in a worker.
import { Graph, type GraphLabel, layout } from "@dagrejs/dagre";
import { boundsOf, boxAround, type Point } from "./geometry";
import type { Arrangement, Sketch } from "./layout";
import { routes } from "./routes";

function arrange({ sizes, edges }: Sketch, align: GraphLabel["align"]): Arrangement {
  const graph = new Graph();
  // More arrows need more room between the layers.
  graph.setGraph({ align, nodesep: 16, edgesep: 10, ranksep: 40 + Math.round(Math.min(edges.length / 6, 200)) });
  // Nodes go by index, since the library keeps them in plain objects.
  for (const [node, size] of sizes.entries()) graph.setNode(`${node}`, { ...size });
  for (const [from, to] of edges) graph.setEdge(`${from}`, `${to}`, {});
  layout(graph);

  const boxes = sizes.map((size, node) => boxAround(graph.node(`${node}`), size));
  const links = edges.map(([from, to]) => {
    // Between its ends, an edge has a point in each gap and in each layer, by turns.
    const points: Point[] = graph.edge(`${from}`, `${to}`).points;
    return { from, to, crossings: points.slice(1, -1).filter((_, i) => i % 2 === 1) };
  });
  return { boxes, routes: routes(boxes, links) };
}

addEventListener("message", ({ data: sketch }: MessageEvent<Sketch>) => {
  // The balanced alignment looks best, but another is often much narrower, which makes the fitted text larger.
  const balanced = arrange(sketch, undefined);
  const others =
    sketch.edges.length > 100 ? [] : (["UL", "UR", "DL", "DR"] as const).map((align) => arrange(sketch, align));
  const width = (arrangement: Arrangement) => boundsOf(arrangement.boxes).width * (arrangement === balanced ? 0.9 : 1);
  postMessage(others.reduce((best, other) => (width(other) < width(best) ? other : best), balanced));
});
