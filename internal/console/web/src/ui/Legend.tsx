import { stateColor } from "../state/theme";

/** Names the colours of a plot's lines. */
export function Legend({ names }: { names: string[] }) {
  return (
    <p class="legend">
      {names.map((name, index) => (
        <span key={name}>
          <i style={{ background: stateColor(index) }} />
          {name}
        </span>
      ))}
    </p>
  );
}
