import { own } from "../api/types";
import type { Finding } from "../state/findings";
import { palette } from "../state/theme";
import { amount, percent } from "../ui/format";
import { headingHeight, headingSize, labelSize, padding, pointLength, rowHeight } from "./card";
import type { Card } from "./layout";
import { type NodeReadings, stateText, whiskerOf } from "./reading";

interface Props extends NodeReadings {
  card: Card;
  /** The expected utility, on the only utility node. */
  utility?: number;
  finding?: Finding;
  selected: boolean;
}

/** The usual shapes: round for chance, square for a decision, and pointed for a utility. */
function outlineOf({ kind, box: { width, height } }: Card): string {
  if (kind === "decision") return `M0,0H${width}V${height}H0z`;
  if (kind === "utility") {
    const [middle, right] = [height / 2, width - pointLength];
    return `M0,${middle}L${pointLength},0H${right}L${width},${middle}L${right},${height}H${pointLength}z`;
  }
  return `M0,12q0,-12 12,-12H${width - 12}q12,0 12,12V${height - 12}q0,12 -12,12H12q-12,0 -12,-12z`;
}

/** A node with a belief bar for each state. As it reads a signal, it renders again only when its props change. */
export function NodeCard({ card, utility, finding, selected, ...readings }: Props) {
  const { name, kind = "chance", states, face, box } = card;
  const colors = palette.value;
  const edge = colors[finding?.verb ?? ({ chance: "line", decision: "accent", utility: "good" } as const)[kind]];
  const unlisted = states.length - face.labels.length;
  const left = kind === "utility" ? padding + pointLength : padding;
  return (
    <g data-node={name} data-kind={kind} transform={`translate(${box.x},${box.y})`}>
      {selected && <path d={outlineOf(card)} stroke={colors.accent} stroke-width={9} opacity={0.4} />}
      <path
        d={outlineOf(card)}
        fill={colors.surface}
        stroke={edge}
        stroke-width={finding || kind !== "chance" ? 2.5 : 1}
      />
      <g class="heading">
        <title>{kind === "chance" ? name : `${name}, a ${kind}`}</title>
        <rect width={box.width} height={headingHeight} rx={12} fill="none" />
        <text x={left} y={19} font-size={headingSize} font-weight={600}>
          {face.heading}
        </text>
      </g>
      {kind === "utility" && (
        <text class="utility" x={left} y={headingHeight + 12} font-size={labelSize} fill={colors.muted}>
          {utility === undefined ? "utility" : `expect ${amount(utility)}`}
        </text>
      )}
      {states.slice(0, face.labels.length).map((state, row) => (
        <StateRow
          key={state}
          card={card}
          row={row}
          readings={readings}
          color={finding?.state === state ? edge : undefined}
        />
      ))}
      {unlisted > 0 && (
        <text x={padding} y={box.height - 10} fill={colors.muted}>
          and {unlisted} more
        </text>
      )}
    </g>
  );
}

interface RowProps {
  card: Card;
  row: number;
  readings: NodeReadings;
  /** Given if the state is a finding. */
  color?: string;
}

function StateRow({ card: { face, states }, row, readings, color }: RowProps) {
  const colors = palette.value;
  const at = (share: number) => (face.barStart + share * face.barWidth).toFixed(1);
  const state = states[row] as string;
  const probability = own(readings.marginal, state);
  const value = probability === undefined ? "" : (own(readings.errors, state) ? "≈" : "") + percent(probability);
  const interval = whiskerOf(readings, state);
  return (
    <g
      class="state"
      data-state={state}
      transform={`translate(0,${headingHeight + row * rowHeight})`}
      font-size={labelSize}
    >
      <title>{stateText(readings, state)}</title>
      <rect x={2} width={face.width - 4} height={rowHeight} rx={3} fill="none" />
      <text x={padding} y={14}>
        {face.labels[row]}
      </text>
      <rect x={face.barStart} y={4} width={face.barWidth} height={11} rx={2} fill={colors.track} />
      <rect
        x={face.barStart}
        y={4}
        width={(probability ?? 0) * face.barWidth}
        height={11}
        rx={2}
        fill={color ?? colors.bar}
      />
      {interval && (
        <path
          class="interval"
          d={`M${at(interval[0])},6.5v6m0,-3H${at(interval[1])}m0,-3v6`}
          fill="none"
          stroke={colors.text}
        />
      )}
      <text class="value" x={face.width - padding} y={14} text-anchor="end" font-size={labelSize - 1}>
        {value}
      </text>
    </g>
  );
}
