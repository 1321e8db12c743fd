import { useLayoutEffect, useState } from "preact/hooks";
import { type Box, centerOf, contains, type Point } from "./geometry";
import { type Card, type Layout, withCardAt } from "./layout";
import { clearOf, straight } from "./placement";

/** What a drag on the canvas changes. `move` resolves to whether it did. */
export interface Editor {
  move(name: string, center: Point): Promise<boolean>;
  link(from: string, to: string): void;
}

/** A pointer that has moved no further than this has clicked. */
const clickDistance = 5;

/** Moves cards and draws arrows by pointer. It returns the layout as it looks meanwhile. */
export function useDragging(layout: Layout, editor: Editor | undefined, pointOf: (event: PointerEvent) => Point) {
  const [moving, setMoving] = useState<{ card: Card; box: Box }>();
  const [arrow, setArrow] = useState<string>();
  // A dropped card stays where it is until the server's layout has come.
  useLayoutEffect(() => setMoving(undefined), [layout]);

  async function drop(card: Card, wanted: Box) {
    const others = layout.cards.filter((other) => other !== card).map(({ box }) => box);
    const box = clearOf(others, wanted);
    setMoving({ card, box });
    if (!(await editor?.move(card.name, centerOf(box)))) setMoving(undefined);
  }

  function begin(down: PointerEvent, card: Card, links: boolean) {
    const start = pointOf(down);
    const tipAt = (event: PointerEvent) => ({ ...pointOf(event), width: 0, height: 0 });
    const boxAt = (event: PointerEvent) => {
      const { x, y } = pointOf(event);
      return { ...card.box, x: card.box.x + x - start.x, y: card.box.y + y - start.y };
    };
    const hasMoved = (event: PointerEvent) => Math.hypot(event.x - down.x, event.y - down.y) > clickDistance;
    const listening = new AbortController();

    function follow(event: PointerEvent) {
      if (links) setArrow(straight(card.box, tipAt(event)).path);
      else if (hasMoved(event)) setMoving({ card, box: boxAt(event) });
    }

    function end(event: PointerEvent) {
      listening.abort();
      setArrow(undefined);
      setMoving(undefined);
      if (event.type === "pointercancel" || !hasMoved(event)) return;
      const target = layout.cards.find(({ box }) => contains(box, tipAt(event)));
      if (!links) void drop(card, boxAt(event));
      else if (target) editor?.link(card.name, target.name);
    }

    addEventListener("pointermove", follow, { signal: listening.signal });
    addEventListener("pointerup", end, { signal: listening.signal });
    addEventListener("pointercancel", end, { signal: listening.signal });
  }

  return { shown: moving ? withCardAt(layout, moving.card.name, moving.box) : layout, arrow, begin, drop };
}
