import { useLayoutEffect, useState } from "preact/hooks";
import { hasCode, isOutage, modelPath, requestJSON } from "../api/client";
import { saveAs } from "../api/files";
import { decides, isDynamic, namesOf } from "../api/models";
import type { Model } from "../api/types";
import { useCanvasEditor } from "../edit/canvas";
import { address, go, linkTo } from "../state/address";
import { findings, findingText, setFindings } from "../state/findings";
import { amount, counted, percent } from "../ui/format";
import { type Answer, useAnswer } from "../ui/hooks";
import { Problem } from "../ui/Problem";
import { type Beliefs, stepBeliefs, useBeliefs, useIntervals } from "./beliefs";
import { Canvas } from "./Canvas";
import { FindingsBar } from "./FindingsBar";
import { layOut } from "./layout";
import { pictureFile } from "./Picture";
import type { Readings } from "./reading";
import { scopeOf } from "./scope";
import { Toolbar } from "./Toolbar";

const firstSamples = 10_000;

interface Props {
  model: Model;
  sought?: { name: string };
  onFind(name: string): void;
}

/** A model's graph with its beliefs, and the controls around it. */
export function Network({ model, sought, onFind }: Props) {
  const { nodes, center } = scopeOf(model.nodes);
  // The neighbourhood is written down, or it would follow every click.
  useLayoutEffect(() => {
    if (center && center !== address.around.value) go(linkTo({ around: center }), "replaceState");
  }, [center, address.around.value]);
  // Learning changes the model, but seldom its shape.
  const shape = JSON.stringify(
    nodes.map((node) => [node.name, node.states, node.parents, node.previous, node.position]),
  );
  const layout = useAnswer((signal) => layOut(nodes, center, signal), [shape, center]);
  const drawn = layout.error || layout.value?.center !== center ? undefined : layout.value;

  const [shown, setShown] = useState<string[]>([]);
  const beliefs = useBeliefs(model, namesOf(nodes));
  const intervals = useIntervals(model, beliefs.value, shown);
  const information = useInformation(model);
  const readings = { beliefs: beliefs.value, intervals: intervals.value, information: information.value };
  const { editor, error: editError } = useCanvasEditor(model, drawn);
  const save =
    drawn && (() => saveAs(`${model.name}.svg`, pictureFile(drawn, readings, caption(model, beliefs.value))));

  return (
    <section id="network" aria-label="Network" aria-busy={layout.loading || beliefs.loading}>
      <Toolbar model={model} onFind={onFind} onSave={drawn?.cards.length ? save : undefined} />
      {center && (
        <p id="scope" class="note">
          {nodes.length} of {counted(model.nodes.length, "node")}, around <b>{center}</b>.{" "}
          <a href={linkTo({ around: "", whole: "true" })}>Show all</a>
        </p>
      )}
      {isDynamic(model) ? <StepBar /> : <FindingsBar model={model} beliefs={beliefs.value} />}
      <div class="notices">
        <Problem error={layout.error ?? editError} />
        <QueryProblem model={model} beliefs={beliefs} />
        <Sampling beliefs={beliefs.value} />
        {!!beliefs.value?.unidentified?.length && (
          <p class="notice">
            Data cannot settle the effect on {beliefs.value.unidentified.join(", ")}: it rests on latent nodes.
          </p>
        )}
        {intervals.error && !beliefs.error && <p class="notice">No intervals: {intervals.error.message}</p>}
      </div>
      <div class={beliefs.error ? "stage stale" : "stage"}>
        {drawn && (
          <Canvas
            layout={drawn}
            sought={sought}
            onShow={setShown}
            editor={editor}
            readings={readings}
            timed={isDynamic(model)}
          />
        )}
        {!drawn && layout.loading && <p class="waiting">Arranging {counted(nodes.length, "node")}…</p>}
        {nodes.length === 0 && <p class="waiting">The canvas is empty. Add a node in the panel.</p>}
        {(beliefs.loading || intervals.loading) && (
          <p class="notice late">Working out {beliefs.loading ? "beliefs" : "intervals"}…</p>
        )}
      </div>
    </section>
  );
}

/** The information of the arrows, while the Why panel is open. */
function useInformation(model: Model): Answer<Readings["information"]> {
  const wanted = address.panel.value === "why" && !isDynamic(model);
  return useAnswer(
    async (signal) => {
      if (!wanted) return undefined;
      type Graph = { edges: { from: string; to: string; information?: number }[] };
      const call = { query: { information: "true" }, signal };
      const { edges } = await requestJSON<Graph>("GET", modelPath(model.name, "/graph"), call);
      const byChild = new Map(model.nodes.map(({ name }) => [name, new Map<string, number>()]));
      for (const { from, to, information } of edges) {
        if (information !== undefined) byChild.get(to)?.set(from, information);
      }
      return byChild;
    },
    [wanted],
    model,
  );
}

/** What a saved picture must say, as the evidence may lie outside it. */
function caption(model: Model, beliefs?: Beliefs): string[] {
  if (isDynamic(model)) return [`${model.name}: ${stepBeliefs.value?.title ?? "one step"}`];
  const given = beliefs?.findings.map(findingText) ?? [];
  const how = beliefs?.standard_errors ? ", estimated by sampling" : decides(model) ? ", under the best policies" : "";
  return [`${model.name}${how}, ${given.length > 0 ? "given:" : "without evidence"}`, ...given];
}

function StepBar() {
  return (
    <p id="findings" class="note">
      {stepBeliefs.value ? (
        `The bars show ${stepBeliefs.value.title}.`
      ) : (
        <span>
          Arrows marked t−1 come from the step before. Drop a sequence under{" "}
          <a href={linkTo({ panel: "time" })}>Time</a>.
        </span>
      )}
    </p>
  );
}

function Sampling({ beliefs }: { beliefs?: Beliefs }) {
  const samples = Number(address.samples.value);
  if (!samples || !beliefs?.standard_errors) return null;
  const errors = Object.values(beliefs.standard_errors).flatMap((byState) => Object.values(byState));
  return (
    <p id="sampling" class="notice">
      Estimated from {amount(samples)} samples. A whisker is two standard errors each way; the largest standard error is{" "}
      {percent(errors.reduce((a, b) => Math.max(a, b), 0))}.{" "}
      <a href={linkTo({ samples: `${10 * samples}` })}>Take ten times as many</a> ·{" "}
      <a href={linkTo({ samples: "" })}>Ask exactly</a>
    </p>
  );
}

function QueryProblem({ model, beliefs }: { model: Model; beliefs: Answer<Beliefs | undefined> }) {
  const [now, lastGood] = [findings.value, beliefs.value?.findings];
  const undoable = now.length > 0 && lastGood !== now && !isOutage(beliefs.error);
  const sampled = address.samples.value !== "";
  return (
    <Problem error={beliefs.error}>
      {beliefs.value && <span>The faded bars are from before.</span>}
      {undoable && (
        <button id="undo" type="button" onClick={() => setFindings(lastGood ?? now.slice(0, -1))}>
          Undo
        </button>
      )}
      {hasCode(beliefs.error, "too_complex") && !sampled && !decides(model) && (
        <button id="sample" type="button" onClick={() => go(linkTo({ samples: `${firstSamples}` }))}>
          Estimate by sampling
        </button>
      )}
      {sampled && <a href={linkTo({ samples: "" })}>Ask exactly</a>}
    </Problem>
  );
}
