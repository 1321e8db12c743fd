import { useLayoutEffect, useMemo, useState } from "preact/hooks";
import { namesOf, nodeNamed } from "../api/models";
import { type Marginals, type Model, type NodeDefinition, own } from "../api/types";
import { stepBeliefs } from "../graph/beliefs";
import { probabilityAxis } from "../node/figures";
import { stateColor } from "../state/theme";
import { Chooser, choicesOf } from "../ui/fields";
import { amount } from "../ui/format";
import { Legend } from "../ui/Legend";
import { type Figure, Plot } from "../ui/Plot";

/** The beliefs at each step of a sequence and of its forecast; none where it is impossible. */
export interface Sequence {
  seen: (Marginals | undefined)[];
  ahead: (Marginals | undefined)[];
}

function timeFigure({ name, states }: NodeDefinition, { seen, ahead }: Sequence): Figure {
  const line = (state: string, color: number, steps: Sequence["seen"], first: number) => ({
    data: steps.flatMap((marginals, i) =>
      marginals ? { x: first + i, y: own(own(marginals, name), state) ?? 0 } : [],
    ),
    borderColor: stateColor(color),
    borderWidth: 2,
    pointRadius: 0,
    clip: 4,
  });
  return {
    type: "line",
    data: {
      datasets: states.flatMap((state, color) => [
        line(state, color, seen, 1),
        { ...line(state, color, [seen.at(-1), ...ahead], seen.length), borderDash: [3, 3] },
      ]),
    },
    options: {
      events: [],
      scales: {
        x: {
          type: "linear",
          min: 1,
          max: seen.length + ahead.length,
          title: { display: true, text: "step" },
          ticks: { precision: 0 },
        },
        y: probabilityAxis,
      },
    },
  };
}

/** One node's probabilities along one sequence. The chosen step shows in the graph. */
export function Timeline({ model, sequences }: { model: Model; sequences: Map<string, Sequence> }) {
  const ids = [...sequences.keys()];
  const [id, setId] = useState(ids[0] ?? "");
  const [name, setName] = useState("");
  const [chosen, setChosen] = useState<number>();
  const node = (nodeNamed(model, name) ??
    model.nodes.find(({ previous }) => previous?.length) ??
    model.nodes[0]) as NodeDefinition;
  const sequence = sequences.get(id) ?? { seen: [], ahead: [] };
  const steps = [...sequence.seen, ...sequence.ahead];
  const step = Math.min(chosen ?? sequence.seen.length, steps.length);
  const title = `step ${amount(step)}${id && ` of ${id}`}${step > sequence.seen.length ? ", a forecast" : ""}`;
  const figure = useMemo(() => timeFigure(node, sequence), [node.name, sequence]);
  const impossible = sequence.seen.indexOf(undefined);

  useLayoutEffect(() => {
    stepBeliefs.value = { title, marginals: steps[step - 1] ?? {} };
    return () => {
      stepBeliefs.value = undefined;
    };
  }, [sequence, step]);

  if (steps.length === 0) return <p class="notice">The file has no steps.</p>;
  return (
    <figure class="timeline">
      {ids.length > 1 && <Chooser name="id" label="Sequence" choices={choicesOf(ids)} value={id} onChoose={setId} />}
      <Chooser
        name="node"
        label="Node"
        choices={choicesOf(namesOf(model.nodes))}
        value={node.name}
        onChoose={setName}
      />
      {impossible >= 0 && (
        <p class="problem">From step {amount(impossible + 1)} on, the model holds this sequence to be impossible.</p>
      )}
      <Plot figure={figure} label={`The probability of each state of ${node.name} at each step`} />
      <Legend names={node.states} />
      {sequence.ahead.length > 0 && <figcaption>The dashed lines are the forecast.</figcaption>}
      <label class="field">
        <span>The graph shows {title}</span>
        <input
          type="range"
          min={1}
          max={steps.length}
          value={step}
          onInput={(event) => setChosen(event.currentTarget.valueAsNumber)}
        />
      </label>
    </figure>
  );
}
