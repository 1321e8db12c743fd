import { useState } from "preact/hooks";
import { type Call, requestJSON, respondAsync } from "../api/client";
import { checkReadable, modelNameOf } from "../api/files";
import { namesOf } from "../api/models";
import { type Job, type JobResult, own } from "../api/types";
import { go, linkToModel } from "../state/address";
import {
  type Choice,
  ChoiceField,
  Chooser,
  choicesOf,
  type Fields,
  Form,
  ListField,
  NumberField,
  Once,
  Options,
  TextField,
} from "../ui/fields";
import { counted } from "../ui/format";
import { useAction } from "../ui/hooks";
import { Problem } from "../ui/Problem";
import { JobCard } from "./JobCard";
import { parametersOf } from "./rows";

/** A table that the server has read once. */
export interface Preview {
  file: File;
  /** The request that sends it, with the options that it was read by. */
  call: Call;
  result: JobResult;
  dynamic: boolean;
}

const algorithms: Choice[] = [
  ["", "the best for the size"],
  ["tabu", "tabu search"],
  ["hill_climb", "hill climbing"],
  ["exact", "exact search"],
  ["mcmc", "MCMC"],
  ["k2", "K2"],
  ["chow_liu", "Chow–Liu tree"],
  ["tan", "tree-augmented naive Bayes"],
  ["naive_bayes", "naive Bayes"],
];
const scores: Choice[] = [
  ["", "BIC"],
  ["bdeu", "BDeu"],
  ["k2", "K2"],
];
const uses: Choice[] = [
  ["", "as found"],
  ["states", "a state for each value"],
  ...[2, 3, 4, 5, 10].map((bins): Choice => [`${bins}`, `${bins} bins`]),
  ["ignore", "skip it"],
];
/** The rows of a file below this size are kept unless the user says otherwise. */
const smallFile = 20e6;
const keeping: Choice[] = [
  ["", "keep only their counts"],
  ["true", "keep them, so that arrows can be added"],
];

/** The columns, the used ones first and in the file's order, each with what becomes of it. */
function columnsOf({ network, columns = {} }: JobResult): { name: string; fate: string }[] {
  const used = (network?.nodes ?? []).map(({ name, states, cuts }) => {
    const listed = states.slice(0, 6).join(", ") + (states.length > 6 ? ", …" : "");
    const fate = cuts ? "numbers, in bins" : `${counted(states.length, "state")}: ${listed}`;
    const reason = own(columns, name)?.reason;
    return { name, fate: reason ? `${fate}; ${reason}` : fate };
  });
  const skipped = Object.entries(columns).filter(([, { use }]) => use === "skipped");
  return [...used, ...skipped.map(([name, { reason }]) => ({ name, fate: `skipped, since ${reason}` }))];
}

/** The columns of a table, and the search for its network. With `opens`, it goes to the model when that is made. */
export function Search({ preview: { file, call, result, dynamic }, opens }: { preview: Preview; opens: boolean }) {
  const columns = columnsOf(result);
  const [target, setTarget] = useState("");
  const [running, setRunning] = useState(false);
  const action = useAction<{ id: string; link: string }>();

  async function start(fields: Fields) {
    const name = fields.text("name") || modelNameOf(file);
    const chosen = columns.map((column, index) => ({ ...column, use: fields.text(`use-${index}`) }));
    const usedAs = (use: string) => namesOf(chosen.filter((column) => column.use === use));
    const ignored = [call.query?.ignore ?? []].flat().filter((one) => !chosen.some((c) => c.name === one && c.use));
    const query = {
      ...call.query,
      ...parametersOf(fields, ["algorithm", "score", "keep_rows"]),
      ...Object.fromEntries(["require", "forbid", "order"].map((key) => [key, fields.list(key)])),
      name,
      target,
      max_parents: `${fields.number("max_parents") ?? ""}`,
      states: usedAs("states"),
      ignore: [...ignored, ...usedAs("ignore")],
      bin: chosen.filter(({ use }) => Number(use) > 0).map((column) => `${column.name}:${column.use}`),
    };
    await checkReadable(file);
    const headers = { ...call.headers, ...respondAsync };
    const { id } = await requestJSON<Job>("POST", "v1/structures", { file, query, headers });
    setRunning(true);
    return { id, link: linkToModel(name, target ? { panel: "judge", target, judged: target, job: id } : {}) };
  }

  const started = action.value;
  return (
    <Form id="search" onSubmit={(fields) => running || action.run(() => start(fields))}>
      <p class="note">
        {counted(result.rows ?? 0, "row")} and {counted(columns.length, "column")}.
      </p>
      <ul class="columns">
        {columns.map(({ name, fate }, index) => (
          <li key={name}>
            <b>{name}</b>
            <span class="note">{fate}</span>
            <select name={`use-${index}`} aria-label={`What becomes of ${name}`}>
              <Options choices={uses} />
            </select>
          </li>
        ))}
      </ul>
      {!dynamic && (
        <Chooser
          name="target"
          label="Column to predict"
          choices={[["", "none: describe the whole table"], ...choicesOf(namesOf(columns))]}
          value={target}
          onChoose={setTarget}
        />
      )}
      <TextField name="name" label="Name of the model" placeholder={modelNameOf(file)} />
      <details>
        <summary>How to search</summary>
        <ChoiceField name="algorithm" label="Algorithm" choices={algorithms} />
        <ChoiceField name="score" label="Score" choices={scores} />
        <NumberField name="max_parents" label="Most parents of a node" />
        <ListField name="require" label="Required arrows" placeholder="A->B, one a line" />
        <ListField name="forbid" label="Forbidden arrows" placeholder="C->A, one a line" />
        <ListField name="order" label="Order of the nodes" />
        <ChoiceField
          name="keep_rows"
          label="The rows"
          choices={file.size < smallFile ? keeping.toReversed() : keeping}
        />
      </details>
      <div class="row">
        <Once id="find-network">Find the network</Once>
        {action.loading && <span class="note">Sending {file.name}…</span>}
      </div>
      <Problem error={action.error} />
      {started && (
        <JobCard
          key={started.id}
          id={started.id}
          link={started.link}
          onEnd={(job, cancelled) => {
            setRunning(false);
            if (opens && job?.state === "done" && !cancelled) go(started.link);
          }}
        />
      )}
    </Form>
  );
}
