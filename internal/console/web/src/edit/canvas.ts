import { useEffect, useState } from "preact/hooks";
import { isDynamic } from "../api/models";
import type { Model } from "../api/types";
import type { Editor } from "../graph/dragging";
import { centerOf } from "../graph/geometry";
import type { Layout } from "../graph/layout";
import { address } from "../state/address";
import { readOnly } from "../state/server";
import { lastStep } from "./change";
import { addArrow, moveNodes } from "./edits";

export function canLag(model: Model): boolean {
  return isDynamic(model) || address.draft.value === "time";
}

/** What drags on the canvas do while the Edit panel is open, and the error of the last one. */
export function useCanvasEditor(model: Model, layout: Layout | undefined): { editor?: Editor; error?: Error } {
  const [error, setError] = useState<Error>();
  useEffect(() => setError(undefined), [lastStep(model)]);
  if (address.panel.value !== "edit" || readOnly.value || !layout) return {};

  async function attempt(edit: () => Promise<void>): Promise<boolean> {
    const failure = await edit().then(
      () => undefined,
      (error: Error) => error,
    );
    setError(failure);
    return !failure;
  }

  const editor: Editor = {
    move: (name, center) =>
      attempt(async () => {
        if (layout.center) throw new Error("A neighbourhood is arranged by the page. Show all nodes to move them.");
        const centers = new Map(layout.cards.map((card) => [card.name, centerOf(card.box)]));
        await moveNodes(model, `moving ${name}`, centers.set(name, center));
      }),
    link(from, to) {
      if (from !== to) void attempt(() => addArrow(model, from, to, "parents"));
      else if (canLag(model)) void attempt(() => addArrow(model, from, to, "previous"));
    },
  };
  return { editor, error };
}
