import type { ZoomTransform } from "d3-zoom";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { address, selectNode } from "../state/address";
import { clickVerb, toggleFinding } from "../state/findings";
import { Camera } from "./camera";
import { boxOf, type Cursor, headingRow, moved } from "./cursor";
import { type Editor, useDragging } from "./dragging";
import { type Box, overlaps, type Point } from "./geometry";
import type { Layout } from "./layout";
import { Picture } from "./Picture";
import { type Readings, readingsOf, stateText } from "./reading";
import { mostCards } from "./scope";

/** Below this scale nobody can aim at one state, so a click zooms in on the node instead. */
const aimableScale = 0.3;

const instructions =
  "The network. Left and right arrows choose a node, up and down a state. " +
  "Enter observes it, and Shift+Enter forces it.";

/** How far Shift and an arrow key move a card. */
const nudges = new Map<string, Point>([
  ["ArrowLeft", { x: -20, y: 0 }],
  ["ArrowRight", { x: 20, y: 0 }],
  ["ArrowUp", { x: 0, y: -20 }],
  ["ArrowDown", { x: 0, y: 20 }],
]);

interface Props {
  layout: Layout;
  readings: Readings;
  /** A request to bring a node into view; each new object is a new request. */
  sought?: { name: string };
  /** Given while the network is edited. */
  editor?: Editor;
  /** A dynamic model takes no findings. */
  timed: boolean;
  /** Told which nodes show their bars. */
  onShow(nodes: string[]): void;
}

/** The graph on screen. It draws what is in view, as plain boxes if that is much, and is one stop for the keyboard. */
export function Canvas({ layout, readings, sought, editor, timed, onShow }: Props) {
  const svg = useRef<SVGSVGElement>(null);
  const camera = useRef<Camera>(null);
  const [frame, setFrame] = useState<{ transform: ZoomTransform; view: Box }>();
  const [place, setPlace] = useState({ name: address.node.peek() || layout.center || "", row: headingRow });
  const byName = useMemo(() => new Map(layout.cards.map((card) => [card.name, card])), [layout]);
  const dragging = useDragging(layout, editor, (event) => (camera.current as Camera).pointOf(event));
  const cursorCard = byName.get(place.name) ?? layout.cards[0];
  const cursor = cursorCard && { card: cursorCard, row: Math.min(place.row, cursorCard.states.length - 1) };

  useLayoutEffect(() => {
    const opened = new Camera(svg.current as SVGSVGElement, (transform, view) => setFrame({ transform, view }));
    camera.current = opened;
    return () => opened.close();
  }, []);

  // The view holds still while cards are moved.
  useLayoutEffect(() => {
    const selected = byName.get(address.node.peek());
    const scale = layout.cards.length > 0 ? camera.current?.fit(layout.bounds) : undefined;
    if (selected && scale && scale < aimableScale) camera.current?.center(selected.box);
  }, [editor ? layout.cards.length : layout]);

  useLayoutEffect(() => {
    const card = sought && byName.get(sought.name);
    if (!card) return;
    moveTo({ card, row: headingRow });
    svg.current?.focus({ preventScroll: true });
  }, [sought]);

  const inView = <T extends { box: Box }>(parts: T[]) => parts.filter(({ box }) => frame && overlaps(frame.view, box));
  const cards = inView(dragging.shown.cards);
  const outline = cards.length > mostCards;
  const detailed = layout.cards.length <= mostCards ? layout.cards : outline ? [] : cards;
  const shown = JSON.stringify(detailed.map(({ name }) => name));
  useLayoutEffect(() => onShow(JSON.parse(shown)), [shown, onShow]);

  function moveTo(next: Cursor) {
    setPlace({ name: next.card.name, row: next.row });
    camera.current?.reveal(boxOf(next));
  }

  function activate({ card, row }: Cursor, shifted: boolean) {
    const state = card.states[row];
    if (state === undefined || editor || timed) selectNode(card.name);
    else toggleFinding({ verb: shifted ? "do" : clickVerb.value, node: card.name, state });
  }

  const attribute = ({ target }: Event, name: string) =>
    (target as Element).closest(`[${name}]`)?.getAttribute(name) ?? "";

  function onClick(event: MouseEvent) {
    const card = byName.get(attribute(event, "data-node"));
    if (!card) return;
    const tooSmall = outline || (frame?.transform.k ?? 1) < aimableScale;
    const row = tooSmall ? headingRow : card.states.indexOf(attribute(event, "data-state"));
    setPlace({ name: card.name, row });
    activate({ card, row }, event.shiftKey);
    if (tooSmall) camera.current?.center(card.box);
  }

  function onPointerDown(event: PointerEvent) {
    const handled = attribute(event, "data-handle");
    const card = byName.get(handled || attribute(event, "data-node"));
    if (editor && card && event.button === 0) dragging.begin(event, card, handled !== "");
  }

  const views = [
    { key: "+", title: "Zoom in", text: "+", run: () => camera.current?.zoomBy(1.4) },
    { key: "-", title: "Zoom out", text: "−", run: () => camera.current?.zoomBy(1 / 1.4) },
    { key: "0", title: "Show the whole network", text: "Fit", run: () => camera.current?.fit(layout.bounds) },
  ];

  function onKeyDown(event: KeyboardEvent) {
    if (!cursor || event.ctrlKey || event.metaKey || event.altKey) return;
    const { box } = cursor.card;
    const nudge = editor && event.shiftKey && nudges.get(event.key);
    const next = moved(cursor, event.key, layout.cards);
    const view = views.find(({ key }) => key === event.key);
    if (nudge) void dragging.drop(cursor.card, { ...box, x: box.x + nudge.x, y: box.y + nudge.y });
    else if (next) moveTo(next);
    else if (view) view.run();
    else if (event.key === "Enter" || event.key === " ") activate(cursor, event.shiftKey);
    else return;
    event.preventDefault();
  }

  return (
    <>
      <svg
        id="graph"
        class={editor ? "editing" : undefined}
        ref={svg}
        tabindex={0}
        role="application"
        aria-label={instructions}
        onClick={onClick}
        onPointerDown={onPointerDown}
        onKeyDown={onKeyDown}
      >
        <g transform={frame?.transform.toString()}>
          <Picture
            cards={cards}
            arrows={inView(dragging.shown.arrows)}
            selected={address.node.value}
            {...{ readings, outline }}
          />
          {editor &&
            !outline &&
            cards.map(({ name, kind, box }) =>
              kind === "utility" ? null : (
                <circle
                  key={name}
                  class="handle"
                  data-handle={name}
                  cx={box.x + box.width - 18}
                  cy={box.y + box.height + 3}
                  r={8}
                >
                  <title>Drag to another node to draw an arrow</title>
                </circle>
              ),
            )}
          {dragging.arrow && <path class="new-arrow" d={dragging.arrow} marker-end="url(#head-accent)" />}
          {cursor && dragging.shown === layout && <rect class="cursor" {...boxOf(cursor)} rx={4} />}
        </g>
      </svg>
      {cursor && (
        <div class="footer">
          <p id="readout" aria-live="polite">
            {outline ? "Click a node, or zoom in, to see its bars." : <Readout cursor={cursor} readings={readings} />}
          </p>
          {views.map(({ key, title, text, run }) => (
            <button key={key} type="button" title={`${title} (${key})`} aria-label={title} onClick={run}>
              {text}
            </button>
          ))}
        </div>
      )}
    </>
  );
}

/** The numbers at the cursor, for those who cannot hover: of one state, or on a heading of all. */
function Readout({ cursor: { card, row }, readings }: { cursor: Cursor; readings: Readings }) {
  const states = row === headingRow ? card.states : card.states.slice(row, row + 1);
  return (
    <>
      <b>{card.name}</b> {states.map((state) => stateText(readingsOf(readings, card.name), state)).join(" · ")}
    </>
  );
}
