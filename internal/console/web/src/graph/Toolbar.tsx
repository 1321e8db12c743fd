import { useEffect, useMemo, useRef } from "preact/hooks";
import { isDynamic } from "../api/models";
import type { Model, NodeDefinition } from "../api/types";
import { UndoButton } from "../edit/UndoButton";
import { clickVerb, type Verb } from "../state/findings";
import { isTyping } from "../ui/focus";

const verbs: { verb: Verb; text: string; title: string }[] = [
  { verb: "see", text: "Observe", title: "A click says that the state was seen" },
  { verb: "do", text: "Do", title: "A click forces the state, cutting the node from its causes (or Shift+click)" },
];

interface Props {
  model: Model;
  onFind(name: string): void;
  /** Undefined while there is no picture. */
  onSave?(): void;
}

export function Toolbar({ model, onFind, onSave }: Props) {
  return (
    <div class="toolbar">
      <Finder nodes={model.nodes} onFind={onFind} />
      <fieldset class="segments" disabled={isDynamic(model)} aria-label="What a click on a state does">
        {verbs.map(({ verb, text, title }) => (
          <button
            key={verb}
            type="button"
            class={verb}
            title={title}
            aria-pressed={clickVerb.value === verb}
            onClick={() => {
              clickVerb.value = verb;
            }}
          >
            {text}
          </button>
        ))}
      </fieldset>
      <UndoButton model={model} />
      <button id="save-svg" type="button" disabled={!onSave} onClick={onSave}>
        Save SVG
      </button>
    </div>
  );
}

function Finder({ nodes, onFind }: { nodes: NodeDefinition[]; onFind: Props["onFind"] }) {
  const input = useRef<HTMLInputElement>(null);
  const options = useMemo(() => nodes.map(({ name }) => <option key={name} value={name} />), [nodes]);

  useEffect(() => {
    function focusOnSlash(event: KeyboardEvent) {
      if (event.key !== "/" || isTyping(event)) return;
      event.preventDefault();
      input.current?.focus();
    }
    addEventListener("keydown", focusOnSlash);
    return () => removeEventListener("keydown", focusOnSlash);
  }, []);

  function find(field: HTMLInputElement) {
    const text = field.value.toLowerCase();
    if (!text) return;
    const found =
      nodes.find(({ name }) => name === field.value) ??
      nodes.find(({ name }) => name.toLowerCase() === text) ??
      nodes.find(({ name }) => name.toLowerCase().includes(text));
    if (found) {
      field.value = "";
      onFind(found.name);
    } else {
      field.setCustomValidity("No node has this in its name.");
      field.reportValidity();
    }
  }

  return (
    <>
      <input
        id="find"
        ref={input}
        type="search"
        list="node-names"
        placeholder="Find a node  ( / )"
        aria-label="Find a node"
        autocomplete="off"
        onKeyDown={(event) => event.key === "Enter" && find(event.currentTarget)}
        onInput={(event) => {
          event.currentTarget.setCustomValidity("");
          // Choosing from the list is not typing.
          const typed = event instanceof InputEvent && event.inputType !== "insertReplacementText";
          if (!typed) find(event.currentTarget);
        }}
      />
      <datalist id="node-names">{options}</datalist>
    </>
  );
}
