// The geometry of cards that have positions of their own.
import { type Box, boundsOf, boxAround, centerOf, grown, overlaps, type Point, type Size } from "./geometry";

/** The least room between two cards. */
const gap = 14;
const widestSpread = 5;

/**
 * Boxes at some centres. Other programs draw smaller nodes, so the centres are spread until the boxes part. Those
 * without a centre go below.
 */
export function placed(sizes: Size[], centers: (Point | undefined)[]): Box[] {
  const given = sizes.flatMap((size, i) => (centers[i] ? { ...centers[i], ...size } : []));
  let spread = 1;
  for (const [i, a] of given.entries()) {
    for (const b of given.slice(0, i)) {
      const across = (a.width + b.width + gap) / 2 / Math.abs(a.x - b.x);
      const down = (a.height + b.height + gap) / 2 / Math.abs(a.y - b.y);
      spread = Math.max(spread, Math.min(across, down, widestSpread));
    }
  }
  const boxes = sizes.map(
    (size, i) => centers[i] && boxAround({ x: spread * centers[i].x, y: spread * centers[i].y }, size),
  );
  const taken = boxes.filter((box) => box !== undefined);
  const { x, y, height } = boundsOf(taken);
  return sizes.map((size, i) => {
    if (boxes[i]) return boxes[i];
    const box = clearOf(taken, { x, y: y + height + 3 * gap, ...size });
    taken.push(box);
    return box;
  });
}

/** Moves a box to the right until it touches no other. */
export function clearOf(others: Box[], box: Box): Box {
  const obstacle = others.find((other) => overlaps(grown(other, gap - 1), box));
  return obstacle ? clearOf(others, { ...box, x: obstacle.x + obstacle.width + gap }) : box;
}

/** Where the line from a box's centre towards a point leaves it. */
function rim(box: Box, towards: Point): Point {
  const { x, y } = centerOf(box);
  const [across, down] = [towards.x - x, towards.y - y];
  const share = Math.min(box.width / 2 / Math.abs(across), box.height / 2 / Math.abs(down), 1);
  return { x: x + share * across, y: y + share * down };
}

const pair = ({ x, y }: Point) => `${Math.round(x)},${Math.round(y)}`;

export interface Course {
  path: string;
  box: Box;
  /** Given for an arrow from the step before: where to say so. */
  lag?: Point;
}

export function straight(from: Box, to: Box): Course {
  const ends = [rim(from, centerOf(to)), rim(to, centerOf(from))];
  return { path: `M${ends.map(pair).join("L")}`, box: boundsOf(ends) };
}

/** An arrow from the step before. It bends, to keep off any other between the same nodes, or loops. */
export function lagged(from: Box, to: Box): Course {
  const [a, b] = [centerOf(from), centerOf(to)];
  if (a.x === b.x && a.y === b.y) {
    const x = from.x + from.width;
    const path = `M${pair({ x, y: a.y + 14 })}c44,16 44,-44 0,-28`;
    return { path, box: { x, y: a.y - 20, width: 46, height: 40 }, lag: { x: x + 33, y: a.y } };
  }
  const bend = 70 / Math.hypot(b.x - a.x, b.y - a.y);
  const control = { x: (a.x + b.x) / 2 + bend * (b.y - a.y), y: (a.y + b.y) / 2 - bend * (b.x - a.x) };
  const [start, end] = [rim(from, control), rim(to, control)];
  const lag = { x: (start.x + 2 * control.x + end.x) / 4, y: (start.y + 2 * control.y + end.y) / 4 };
  return { path: `M${pair(start)}Q${pair(control)} ${pair(end)}`, box: boundsOf([start, control, end]), lag };
}
