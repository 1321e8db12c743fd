import { useMemo } from "preact/hooks";
import { type Evaluation, type Losses, type NodeDefinition, own } from "../api/types";
import { probabilityAxis } from "../node/figures";
import { stateColor } from "../state/theme";
import { amount, counted, percent, sum, threeDecimals } from "../ui/format";
import { Legend } from "../ui/Legend";
import { type Figure, Plot, type Point } from "../ui/Plot";

interface Props {
  target: NodeDefinition;
  evaluation: Evaluation;
}

const losses: { key: keyof Losses; title: string; write(value: number): string }[] = [
  { key: "accuracy", title: "Accuracy (more is better)", write: percent },
  { key: "log_loss", title: "Log-loss (less is better)", write: threeDecimals },
  { key: "brier", title: "Brier score (less is better)", write: threeDecimals },
  { key: "rmse", title: "Root mean squared error", write: amount },
];

/** The confusion of more states than this is too large to read. */
const mostStates = 32;

/** Curves in the unit square, above its diagonal. */
function squareFigure(curves: Point[][], x: string, y: string, pointRadius: number): Figure {
  const axis = (text: string) => ({ ...probabilityAxis, type: "linear" as const, title: { display: true, text } });
  const diagonal = [0, 1].map((end) => ({ x: end, y: end }));
  return {
    type: "line",
    data: {
      datasets: [
        ...curves.map((data, i) => ({
          data,
          borderColor: stateColor(i),
          backgroundColor: stateColor(i),
          borderWidth: 2,
          pointRadius,
          clip: 6,
        })),
        { data: diagonal, borderColor: "#8c8c8c", borderWidth: 1, borderDash: [4, 4], pointRadius: 0 },
      ],
    },
    options: { events: [], scales: { x: axis(x), y: axis(y) } },
  };
}

export function EvaluationView({ target, evaluation }: Props) {
  const {
    rows,
    unlabelled_rows: unlabelled,
    impossible_rows: impossible,
    baseline,
    auc,
    roc,
    calibration,
  } = evaluation;
  const curved = target.states.filter((state) => own(roc, state));
  const figures = useMemo(() => {
    const curves = curved.map((state) => (own(roc, state) ?? []).map(([x, y]) => ({ x, y })));
    const tenths = calibration.flatMap(({ probability: x, accuracy: y }) => (x === null || y === null ? [] : { x, y }));
    return {
      roc: squareFigure(curves, "false positives", "true positives", 0),
      calibration: squareFigure([tenths], "probability of the predicted state", "how often it was right", 3),
    };
  }, [evaluation]);
  const calibrationText = calibration.map(
    (tenth) => `${percent(tenth.probability ?? 0)} was right in ${percent(tenth.accuracy ?? 0)}`,
  );
  return (
    <div class="evaluation">
      <p class="compared">
        {counted(rows, "row")} compared.
        {unlabelled > 0 && ` ${amount(unlabelled)} lack ${target.name}.`}
        {impossible > 0 && ` The model holds ${amount(impossible)} to be impossible.`}
      </p>
      <table class="figures losses">
        <thead>
          <tr>
            <td />
            <th>Model</th>
            <th>Baseline</th>
          </tr>
        </thead>
        <tbody>
          {losses
            .filter(({ key }) => key in evaluation)
            .map(({ key, title, write }) => (
              <tr key={key}>
                <th>{title}</th>
                {[evaluation[key], baseline[key]].map((value, side) => (
                  <td key={side}>{typeof value === "number" ? write(value) : rows > 0 ? "∞" : "–"}</td>
                ))}
              </tr>
            ))}
        </tbody>
      </table>
      <p class="note">The baseline looks at no other column.</p>
      {target.states.length <= mostStates && <Confusion target={target} evaluation={evaluation} />}
      {curved.length > 0 && (
        <figure class="roc">
          <h3>ROC</h3>
          <Plot figure={figures.roc} label="The ROC curve of each state against the rest" />
          <Legend names={curved.map((state) => `${state}: AUC ${threeDecimals(own(auc, state) ?? 0)}`)} />
        </figure>
      )}
      <figure class="calibration">
        <h3>Calibration</h3>
        <Plot figure={figures.calibration} label={`Calibration: ${calibrationText.join("; ")}`} />
        <figcaption>On the diagonal, the model is right as often as it says. Below it, it is too sure.</figcaption>
      </figure>
    </div>
  );
}

function Confusion({ target: { states }, evaluation }: Props) {
  return (
    <>
      <h3>Confusion</h3>
      <div class="scroller">
        <table class="figures confusion">
          <thead>
            <tr>
              <th>true ↓ predicted →</th>
              {states.map((state) => (
                <th key={state}>{state}</th>
              ))}
            </tr>
          </thead>
          <tbody>
            {states.map((truth) => {
              const weights = states.map((predicted) => own(own(evaluation.confusion, truth), predicted) ?? 0);
              return (
                <tr key={truth}>
                  <th>{truth}</th>
                  {weights.map((weight, i) => (
                    <td key={states[i]} style={{ "--share": `${(45 * weight) / (sum(weights) || 1)}%` }}>
                      {amount(weight)}
                    </td>
                  ))}
                </tr>
              );
            })}
          </tbody>
        </table>
      </div>
    </>
  );
}
