import { render } from "preact";
import { fontFamily, palette } from "../state/theme";
import { threeDecimals } from "../ui/format";
import { rowHeight, textWidth } from "./card";
import type { Arrow, Card, Layout } from "./layout";
import { NodeCard } from "./NodeCard";
import { type Readings, readingsOf } from "./reading";

interface Props {
  readings: Readings;
  cards: Card[];
  arrows: Arrow[];
  selected?: string;
  /** Draws plain boxes, for when there are too many cards to read. */
  outline?: boolean;
}

/** The graph as SVG. Its looks are all in attributes, so that a saved copy needs no style sheet. */
export function Picture({ cards, arrows, readings, selected, outline }: Props) {
  const { beliefs, information } = readings;
  const colors = palette.value;
  const found = new Map(beliefs?.findings.map((finding) => [finding.node, finding]));
  const drawn = new Set(cards.map(({ name }) => name));
  const boxColor = (name: string) => colors[found.get(name)?.verb ?? (name === selected ? "text" : "bar")];
  const strongest = Math.max(1e-9, ...[...(information?.values() ?? [])].flatMap((byParent) => [...byParent.values()]));
  return (
    <g font-family={fontFamily} fill={colors.text}>
      {(["arrow", "accent"] as const).map((color) => (
        <marker
          key={color}
          id={`head-${color}`}
          markerUnits="userSpaceOnUse"
          viewBox="0 0 10 10"
          markerWidth={information ? 16 : 10}
          markerHeight={information ? 16 : 10}
          refX={information ? 8 : 9}
          refY={5}
          orient="auto"
        >
          <path d="M0,0.5L10,5L0,9.5z" fill={colors[color]} />
        </marker>
      ))}
      <g fill="none" stroke-width={1.4}>
        {arrows.map(({ from, to, path, lag }) => {
          const nats = information?.get(to)?.get(from);
          const color = from === selected || to === selected ? "accent" : "arrow";
          const passing = !drawn.has(from) && !drawn.has(to);
          const cut = found.get(to)?.verb === "do";
          return (
            <path
              key={path}
              class={lag ? "arrow lagged" : "arrow"}
              stroke-width={nats === undefined ? undefined : 0.6 + (4.4 * nats) / strongest}
              d={path}
              stroke={colors[color]}
              marker-end={`url(#head-${color})`}
              stroke-dasharray={cut ? "3 5" : lag && "7 3"}
              opacity={passing ? 0.2 : cut ? 0.6 : undefined}
            >
              <title>{`${from} → ${to}${nats === undefined ? "" : `: ${threeDecimals(nats)} nats`}`}</title>
            </path>
          );
        })}
      </g>
      <g
        font-size={11}
        text-anchor="middle"
        fill={colors.muted}
        stroke={colors.page}
        stroke-width={5}
        paint-order="stroke"
      >
        {arrows.map(
          ({ path, lag }) =>
            lag && (
              <text key={path} x={lag.x} y={lag.y + 4}>
                t−1
              </text>
            ),
        )}
      </g>
      {cards.map((card) =>
        outline ? (
          <rect key={card.name} data-node={card.name} {...card.box} rx={7} fill={boxColor(card.name)}>
            <title>{card.name}</title>
          </rect>
        ) : (
          <NodeCard
            key={card.name}
            card={card}
            {...readingsOf(readings, card.name)}
            utility={card.kind === "utility" ? beliefs?.expected_utility : undefined}
            finding={found.get(card.name)}
            selected={card.name === selected}
          />
        ),
      )}
    </g>
  );
}

/** The whole graph as an SVG file, above the lines of a caption. */
export function pictureFile({ cards, arrows, bounds }: Layout, readings: Readings, caption: string[]): Blob {
  const { x, y } = bounds;
  const width = Math.max(bounds.width, ...caption.map((line) => textWidth(line, "13px") + 32));
  const height = bounds.height + rowHeight * (caption.length + 1);
  const holder = document.createElement("div");
  render(
    <svg viewBox={`${x} ${y} ${width} ${height}`} width={width} height={height}>
      <title>Bayesian network</title>
      <rect {...{ x, y, width, height }} fill={palette.value.page} />
      <Picture cards={cards} arrows={arrows} readings={readings} />
      <g font-family={fontFamily} font-size={13} fill={palette.value.text}>
        {caption.map((line, i) => (
          <text key={line} x={x + 16} y={y + bounds.height + rowHeight * (i + 1)}>
            {line}
          </text>
        ))}
      </g>
    </svg>,
    holder,
  );
  const text = new XMLSerializer().serializeToString(holder.firstChild as Node);
  render(null, holder);
  // A name may hold characters that XML cannot.
  const legal = text.replace(/[^\t\n\r -\uD7FF\uE000-\uFFFD\u{10000}-\u{10FFFF}]/gu, "\uFFFD");
  return new Blob([legal], { type: "image/svg+xml" });
}
