// Figures as the text report prints them. What is unknown is a dash.
import type { Place } from "./data";

export type Format = (value: number | undefined) => string;

// As in C, a value exactly halfway goes to the even digit.
function fixed(value: number, decimals: number): string {
  const tie = /^(.*[02468])\.?50{24}$/.exec(value.toFixed(decimals + 25));
  return tie?.[1] ?? value.toFixed(decimals);
}

function rounded(value: number): string {
  if (value === 0) return "0";
  if (value < 0) return `-${rounded(-value)}`;
  if (value < 0.00095 || value >= 999_999.5) return value.toExponential(0).replace(/([-+])(\d)$/, "$10$2");
  return fixed(value, value < 0.0095 ? 3 : value < 0.995 ? 2 : value < 9.95 ? 1 : 0);
}

const known =
  (format: (value: number) => string): Format =>
  (value) =>
    value === undefined ? "–" : format(value);

export const plain = known(rounded);
export const factor = known((value) => fixed(value, 2));
export const count = known((value) => Math.round(value).toLocaleString("en"));
export const billions = known((value) => rounded(value / 1e9));
export const times = known((value) => (value > 9999 ? ">9999×" : `${rounded(value)}×`));
export const percent = known((share) => (share > 0 && share <= 0.005 ? "<1%" : `${fixed(100 * share, 0)}%`));
export const seconds = known((value) => {
  if (value >= 0.0995 || value === 0) return `${fixed(value, value >= 9.995 ? 1 : 2)} s`;
  if (value >= 0.9995e-3) return `${rounded(value * 1e3)} ms`;
  return value >= 0.9995e-6 ? `${rounded(value * 1e6)} µs` : `${rounded(value * 1e9)} ns`;
});
export const bytes = known((value) => {
  if (value < 999.5) return `${fixed(value, 0)} B`;
  for (const unit of ["kB", "MB", "GB"]) if ((value /= 1000) < 999.5) return `${rounded(value)} ${unit}`;
  return `${rounded(value / 1000)} TB`;
});

// Empty for one that rounds to nothing.
export const error = (share: number | undefined): string => (share && share > 0.005 ? `±${percent(share)}` : "");

// With enough digits to tell its ends apart.
export function span([from, to]: [number, number]): string {
  const decimals = Math.min(9, Math.max(2, 1 - Math.floor(Math.log10(to - from))));
  return `${from.toFixed(decimals)} s to ${to.toFixed(decimals)} s`;
}

export const place = ({ file, line }: Place): string =>
  file === undefined ? "" : `${file.slice(file.lastIndexOf("/") + 1)}${line ? `:${line}` : ""}`;

export const plural = (number: number, noun: string): string => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

// The end stays, because a kernel's line or offset is there.
export function cut(text: string, length: number): string {
  if (text.length <= length) return text;
  const tail = /([:#]\d+|[+@]0x\w+)( .*)?$/.exec(text)?.[0].length ?? 0;
  const end = tail < length - 3 ? tail : 0;
  return `${text.slice(0, Math.max(length - 1 - end, 0))}…${text.slice(text.length - end)}`;
}

export const [blue, orange, green, grey] = ["#2f8fd0", "#e69f00", "#009e73", "#8c8c8c"];
