import { useEffect } from "preact/hooks";
import type { Model } from "../api/types";
import { isTyping } from "../ui/focus";
import { useAction } from "../ui/hooks";
import { Problem } from "../ui/Problem";
import { lastStep, undo } from "./change";

/** Takes back this tab's last change to a model. */
export function UndoButton({ model }: { model: Model }) {
  const step = lastStep(model);
  const action = useAction<void>();
  const run = () => step && action.run(() => undo(step));

  useEffect(() => {
    function undoOnControlZ(event: KeyboardEvent) {
      if (event.key === "z" && (event.ctrlKey || event.metaKey) && !isTyping(event)) run();
    }
    addEventListener("keydown", undoOnControlZ);
    return () => removeEventListener("keydown", undoOnControlZ);
  }, [step]);

  if (!step) return null;
  return (
    <>
      <button
        id="undo-edit"
        type="button"
        title={`Undo ${step.title} (Ctrl+Z)`}
        aria-busy={action.loading}
        onClick={run}
      >
        Undo {step.title}
      </button>
      <Problem error={action.error} />
    </>
  );
}
