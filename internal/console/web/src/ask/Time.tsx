import { modelPath, requestBlob, requestJSON } from "../api/client";
import { saveAs } from "../api/files";
import { type ByName, type Marginals, type Model, own } from "../api/types";
import { dataKinds, RowFields, rowsCall, SequenceField, UnknownField } from "../data/rows";
import { type Choice, ChoiceField, type Fields, NumberField, Once } from "../ui/fields";
import { useAction } from "../ui/hooks";
import { Problem } from "../ui/Problem";
import { type Transfer, Upload } from "../ui/Upload";
import { type Sequence, Timeline } from "./Timeline";

const hindsight: Choice[] = [
  ["", "the steps up to it"],
  ["true", "the whole sequence"],
];

interface Step {
  marginals?: Marginals;
  keep?: ByName<unknown>;
  sequence?: unknown;
}

/** Plots the steps of a file, and forecasts those after them. */
export function Time({ model }: { model: Model }) {
  const example = useAction<void>();

  async function send(transfer: Transfer, fields: Fields): Promise<Map<string, Sequence>> {
    const post = <T,>(route: string, query: Record<string, string>) =>
      requestJSON<T>("POST", modelPath(model.name, route), rowsCall(transfer, fields, { query }));
    const [column, steps] = [fields.text("sequence"), fields.number("steps")];
    const { results } = await post<{ results: Step[] }>("/predict", { keep: column, smooth: fields.text("smooth") });
    const { forecasts } = steps
      ? await post<{ forecasts: Step[] }>("/forecast", { steps: `${steps}` })
      : { forecasts: [] };
    const sequences = new Map<string, Sequence>();
    function sequenceOf(id: unknown): Sequence {
      const name = `${id ?? ""}`.trim();
      if (!sequences.has(name)) sequences.set(name, { seen: [], ahead: [] });
      return sequences.get(name) as Sequence;
    }
    for (const { keep, marginals } of results) sequenceOf(own(keep, column)).seen.push(marginals);
    for (const { sequence, marginals } of forecasts) sequenceOf(sequence).ahead.push(marginals);
    return sequences;
  }

  async function saveExample() {
    const call = { json: { rows: 40, hide: 0.5 }, headers: { Accept: "text/csv" } };
    saveAs(`${model.name}-steps.csv`, await requestBlob("POST", modelPath(model.name, "/simulate"), call));
  }

  return (
    <>
      <h2>Over time</h2>
      <p class="note">One column per node, one row per step. Cells may be empty. Nothing is learned.</p>
      <Upload
        id="time"
        prompt="Drop a file of steps"
        kinds={dataKinds}
        send={send}
        outcome={(sequences) => <Timeline model={model} sequences={sequences} />}
        options={
          <>
            <ChoiceField name="smooth" label="A step is judged by" choices={hindsight} />
            <RowFields />
            <UnknownField />
          </>
        }
      >
        <NumberField name="steps" label="Steps to forecast" initial={10} />
        <SequenceField model={model} />
      </Upload>
      <Once id="example" onClick={() => example.run(saveExample)}>
        Download simulated steps to try
      </Once>
      <Problem error={example.error} />
    </>
  );
}
