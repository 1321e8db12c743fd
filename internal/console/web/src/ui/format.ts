/** A probability as a percentage, with two digits of whatever separates it from certainty. */
export function percent(probability: number): string {
  if (probability <= 0) return "0%";
  if (probability >= 1) return "100%";
  const share = 100 * probability;
  if (share < 0.001) return `${share.toExponential(0)}%`;
  if (share < 0.995) return `${share.toPrecision(2)}%`;
  if (share > 99.999) return ">99.999%";
  return `${share.toFixed(share > 99.99 ? 3 : share > 99.9 ? 2 : 1)}%`;
}

export function percentRange([lower, upper]: [number, number]): string {
  return `${percent(lower).slice(0, -1)}–${percent(upper)}`;
}

/** A loss or an amount of information. */
export function threeDecimals(value: number): string {
  return value !== 0 && Math.abs(value) < 0.001 ? value.toExponential(1) : value.toFixed(3);
}

/** Reads a number as people type it: with a decimal point or comma, or as a percentage. It refuses "1,000". */
export function numberIn(text: string): number {
  const [, digits = "", unit] =
    text
      .trim()
      .replace("−", "-")
      .match(/^(.*?)\s*(%?)$/s) ?? [];
  if (/^[+-]?[1-9]\d{0,2},\d{3}$/.test(digits)) {
    throw new Error(
      `"${text}" could be ${digits.replace(",", "")} or ${digits.replace(",", ".")}. Write one of those.`,
    );
  }
  const value = /^[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?$/i.test(digits)
    ? Number(digits.replace(",", "."))
    : Number.NaN;
  if (!Number.isFinite(value)) throw new Error(`"${text}" is not a number. Write one such as 0.5 or 1000.`);
  return unit ? value / 100 : value;
}

const twoDecimals = new Intl.NumberFormat("en", { maximumFractionDigits: 2 });

/** A count, weight or score, which may be fractional or tiny. */
export function amount(value: number): string {
  return value !== 0 && Math.abs(value) < 0.01 ? value.toPrecision(2) : twoDecimals.format(value);
}

export function counted(count: number, noun: string): string {
  return `${amount(count)} ${noun}${count === 1 ? "" : "s"}`;
}

export function sum(values: number[]): number {
  return values.reduce((total, value) => total + value, 0);
}
