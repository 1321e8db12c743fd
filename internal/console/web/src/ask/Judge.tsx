import { modelPath, requestJSON } from "../api/client";
import { isChance, namesOf, nodeNamed } from "../api/models";
import type { Evaluation, Job, Model, NodeDefinition } from "../api/types";
import { jobPath } from "../data/JobCard";
import { dataKinds, RowFields, rowsCall, SequenceField, UnknownField, WeightField } from "../data/rows";
import { address } from "../state/address";
import { ChoiceField, choicesOf, type Fields } from "../ui/fields";
import { useAnswer } from "../ui/hooks";
import { Problem } from "../ui/Problem";
import { type Transfer, Upload } from "../ui/Upload";
import { EvaluationView } from "./EvaluationView";

/** How well a model predicts one node: by the cross-validation of the search that made it, and on files. */
export function Judge({ model }: { model: Model }) {
  const [id, searched] = [address.job.value, address.judged.value];
  const search = useAnswer(
    async (signal) => {
      const result = id ? (await requestJSON<Job>("GET", jobPath(id), { signal })).result : undefined;
      const { evaluation, network } = result ?? {};
      return evaluation && { evaluation, target: network?.nodes.find(({ name }) => name === searched) };
    },
    [id, searched],
  );

  async function send(transfer: Transfer, fields: Fields) {
    const target = nodeNamed(model, fields.text("target")) as NodeDefinition;
    const call = rowsCall(transfer, fields, { query: { target: target.name } });
    return { target, evaluation: await requestJSON<Evaluation>("POST", modelPath(model.name, "/evaluate"), call) };
  }

  const names = namesOf(model.nodes.filter(isChance));
  const { evaluation, target } = search.value ?? {};
  return (
    <>
      <Problem error={search.error} />
      {evaluation && target && (
        <section id="validation">
          <h2>How well it predicts {target.name}</h2>
          <p class="note">By cross-validation: each row was predicted by a model that was found without it.</p>
          <EvaluationView target={target} evaluation={evaluation} />
        </section>
      )}
      <h2>Judge it on a file</h2>
      <p class="note">
        Use rows that the model has not learned from, or the figures will flatter it. Nothing is learned.
      </p>
      <Upload
        id="judge"
        prompt="Drop a data file to compare with"
        kinds={dataKinds}
        send={send}
        outcome={(judged) => <EvaluationView {...judged} />}
        options={
          <>
            <RowFields />
            <WeightField />
            <UnknownField />
          </>
        }
      >
        <ChoiceField
          name="target"
          label="Node to predict"
          choices={choicesOf(names.toSorted((a, b) => +(b === searched) - +(a === searched)))}
        />
        <SequenceField model={model} />
      </Upload>
    </>
  );
}
