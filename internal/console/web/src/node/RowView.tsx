import { useMemo, useState } from "preact/hooks";
import { modelPath, requestJSON } from "../api/client";
import { type ByName, type Model, type NodeDefinition, own, type Table, type TableReport } from "../api/types";
import { stateColor } from "../state/theme";
import { sum } from "../ui/format";
import { useAnswer } from "../ui/hooks";
import { Plot } from "../ui/Plot";
import { Problem } from "../ui/Problem";
import { densityFigure, distributionsFigure } from "./figures";
import { mostStates } from "./rows";

const drawCount = 5;

interface Props {
  model: Model;
  node: NodeDefinition;
  table: TableReport;
  row: number;
}

/** The pictures of what is believed about one row of a table that learns. */
export function RowView(props: Props) {
  const [only, setOnly] = useState<number>();
  return (
    <>
      <fieldset class="legend" aria-label="Show one state's density alone">
        {props.node.states.slice(0, mostStates).map((name, state) => (
          <button
            key={name}
            type="button"
            aria-pressed={only === state}
            onClick={() => setOnly(only === state ? undefined : state)}
          >
            <i style={{ background: stateColor(state) }} />
            {name}
          </button>
        ))}
      </fieldset>
      <Draws {...props} />
      <Densities {...props} only={only} />
    </>
  );
}

function Draws({ model, node, table, row }: Props) {
  const [seed, setSeed] = useState(1);
  const draws = useAnswer(
    async (signal) => {
      const json = { count: drawCount, seed, nodes: [node.name] };
      const answer = await requestJSON<{ draws: ByName<Table>[] }>("POST", modelPath(model.name, "/draws"), {
        json,
        signal,
      });
      return answer.draws.map((tables) => own(tables, node.name));
    },
    [seed],
    model,
  );
  const figure = useMemo(() => {
    const counts = table.counts[row] ?? [];
    const seen = sum(counts);
    return distributionsFigure(node.states.slice(0, mostStates), [
      { title: "Predictive", probabilities: table.probabilities[row]?.map((value) => value ?? 0) ?? [] },
      { title: "Max. likelihood", probabilities: seen > 0 ? counts.map((count) => count / seen) : [] },
      ...Array.from({ length: drawCount }, (_, draw) => ({
        title: `Draw ${draw + 1}`,
        probabilities: draws.value?.[draw]?.[row] ?? [],
      })),
    ]);
  }, [node, table, row, draws.value]);
  return (
    <figure id="draws" aria-busy={draws.loading}>
      <Plot
        figure={figure}
        label="The predictive and maximum-likelihood distributions, beside draws from the posterior"
      />
      <figcaption>
        Queries use the <b>predictive</b> distribution; <b>maximum likelihood</b> is the data alone. Each <b>draw</b>{" "}
        from the posterior is one that could be the truth: with more data they agree more.{" "}
        <button type="button" class="quiet" onClick={() => setSeed(seed + 1)}>
          Draw again
        </button>
      </figcaption>
      <Problem error={draws.error} />
    </figure>
  );
}

function Densities({ model, table, row, only }: Props & { only?: number }) {
  const figure = useMemo(() => {
    const prior = table.alpha?.[row] ?? [];
    const posterior = prior.map((alpha, state) => alpha + (table.counts[row]?.[state] ?? 0));
    return densityFigure(only === undefined ? [...prior.keys()].slice(0, mostStates) : [only], prior, posterior);
  }, [table, row, only]);
  return (
    <figure id="densities">
      <Plot figure={figure} label="The prior and posterior density of each state's probability" />
      <figcaption>
        Where each state's probability may lie: before the data (dashed) and after it (solid).
        {model.fit &&
          " These curves take the fit's expected counts as seen, so they are narrower than the table's intervals."}
      </figcaption>
    </figure>
  );
}
