// Figures and colours as people see them. What is unknown is a dash.
import type { Level } from "./data";

export function rounded(value: number): string {
  const size = Math.abs(value);
  return size >= 10 || size === 0 ? value.toFixed(0) : size >= 0.001 ? value.toPrecision(2) : value.toExponential(0);
}

const known = (format: (value: number) => string) => (value: number | undefined) =>
  value === undefined ? "–" : format(value);

function scaled(value: number, units: [number, string][]): string {
  const [factor, unit] = units.find(([least]) => Math.abs(value) >= least) ?? units.at(-1) ?? [1, ""];
  return `${factor === 1 && unit === "B" ? value.toFixed(0) : rounded(value / factor)} ${unit}`;
}

export const plain = known(rounded);
export const count = known((value) => Math.round(value).toLocaleString("en"));
export const billions = known((value) => rounded(value / 1e9));
export const times = known((value) => (value > 9999 ? ">9999×" : `${rounded(value)}×`));
export const percent = known((share) => (share > 0 && share < 0.005 ? "<1%" : `${(100 * share).toFixed(0)}%`));
export const seconds = known((value) =>
  value === 0 || value >= 0.1
    ? `${rounded(value)} s`
    : scaled(value, [
        [1e-3, "ms"],
        [1e-6, "µs"],
        [1e-9, "ns"],
      ]),
);
export const bytes = known((value) =>
  scaled(value, [
    [1e12, "TB"],
    [1e9, "GB"],
    [1e6, "MB"],
    [1e3, "kB"],
    [1, "B"],
  ]),
);

export function place(file: string | undefined, line: number | undefined): string {
  return file === undefined ? "" : `${file.slice(file.lastIndexOf("/") + 1)}:${line ?? ""}`;
}

export function cut(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, Math.max(length - 1, 0))}…` : text;
}

export function withParameters(name: string, parameters: Record<string, string>): string {
  return [cut(name, 40), ...Object.entries(parameters).map(([key, value]) => `${key}=${value}`)].join(" ");
}

// Okabe and Ito's, which people with any colour vision can tell apart.
export const levelColours: Record<Level, string> = {
  L1: "#d55e00",
  L2: "#009e73",
  L3: "#2f8fd0",
  HBM: "#e69f00",
  DRAM: "#cc79a7",
};
const series = [
  "#2f8fd0",
  "#e69f00",
  "#009e73",
  "#cc79a7",
  "#d55e00",
  "#8c8c8c",
  "#56b4e9",
  "#999933",
  "#8866cc",
  "#aa4466",
];
export const seriesColour = (index: number): string => series[index % series.length] ?? "";
