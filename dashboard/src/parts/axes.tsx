// Scales, their axes, and the marks and labels that go on them.
import { scaleLinear, scaleLog, type ScaleContinuousNumeric } from "d3-scale";
import type { JSX } from "preact";

import { terms } from "../terms";

export type Scale = ScaleContinuousNumeric<number, number>;
export const margin = { left: 56, right: 14, top: 10, bottom: 40 };

// With some room around the values. A linear one has zero on it.
export function scaleOf(values: Iterable<number | undefined>, range: [number, number], isLog = true): Scale {
  let [low, high] = isLog ? [Infinity, 0] : [0, 0];
  for (const value of values) {
    if (value === undefined || !Number.isFinite(value) || (isLog && value <= 0)) continue;
    [low, high] = [Math.min(low, value), Math.max(high, value)];
  }
  if (!isLog) return scaleLinear([low, 1.05 * high || 1], range);
  const room = Math.max(1.6, Math.sqrt((12 * low) / high));
  return scaleLog(high > 0 ? [low / room, high * room] : [0.1, 10], range);
}

export const across = (width: number): [number, number] => [margin.left, width - margin.right];
export const upward = (height: number): [number, number] => [height - margin.bottom, margin.top];

export function ticksOf(scale: Scale, most: number): number[] {
  if (!("base" in scale)) return scale.ticks(most);
  const [low = 1, high = 1] = scale.domain();
  const all = (factors: number[], step: number): number[] => {
    const ticks: number[] = [];
    for (let power = step * Math.floor(Math.log10(low) / step); 10 ** power <= high; power += step)
      ticks.push(...factors.map((factor) => Number(`${factor}e${power}`)));
    return ticks.filter((tick) => tick >= low && tick <= high);
  };
  return [all([1, 2, 5], 1), all([1], 1), all([1], 2)].find((ticks) => ticks.length <= most) ?? all([1], 4);
}

export const tickText = (value: number): string => String(Number(value.toPrecision(6)));

interface Props {
  x: Scale;
  y: Scale;
  xTitle: string;
  yTitle: string;
  xText?: (value: number) => string;
}

export function Axes({ x, y, xTitle, yTitle, xText = tickText }: Props): JSX.Element {
  const [left = 0, right = 0] = x.range();
  const [bottom = 0, top = 0] = y.range();
  const help = (title: string): JSX.Element => <title>{terms[title.split(" ")[0] ?? ""] ?? title}</title>;
  return (
    <g class="axes">
      {ticksOf(x, (right - left) / 62).map((tick) => (
        <g key={tick} class="x" data-value={tick} transform={`translate(${x(tick)},0)`}>
          <line class="grid" y1={top} y2={bottom} />
          <text y={bottom + 15} text-anchor="middle">
            {xText(tick)}
          </text>
        </g>
      ))}
      {ticksOf(y, (bottom - top) / 34).map((tick) => (
        <g key={tick} class="y" data-value={tick} transform={`translate(0,${y(tick)})`}>
          <line class="grid" x1={left} x2={right} />
          <text x={left - 6} y={4} text-anchor="end">
            {tickText(tick)}
          </text>
        </g>
      ))}
      <path class="frame" d={`M${left},${top}V${bottom}H${right}`} />
      <text x={(left + right) / 2} y={bottom + 33} text-anchor="middle">
        {xTitle}
        {help(xTitle)}
      </text>
      <text transform={`translate(13,${(top + bottom) / 2}) rotate(-90)`} text-anchor="middle">
        {yTitle}
        {help(yTitle)}
      </text>
    </g>
  );
}

export type Point = [number, number];
export const pathOf = (points: Point[]): string =>
  points.map(([x, y], index) => `${index === 0 ? "M" : "L"}${x.toFixed(1)},${y.toFixed(1)}`).join("");

// Any number of points, as one path for each colour with at most one dot on every other pixel.
export function Cloud({
  indices,
  at,
  colourOf,
}: {
  indices: number[];
  at: (index: number) => Point | undefined;
  colourOf: (index: number) => string;
}): JSX.Element {
  const taken = new Set<number>();
  const paths = new Map<string, string>();
  for (const index of indices) {
    const point = at(index);
    const cell = point && ((point[0] >> 1) << 12) + (point[1] >> 1);
    if (!point || cell === undefined || taken.has(cell)) continue;
    taken.add(cell);
    paths.set(colourOf(index), `${paths.get(colourOf(index)) ?? ""}M${point[0] | 0},${point[1] | 0}h0`);
  }
  return (
    <g>
      {[...paths].map(([colour, path]) => (
        <path key={colour} class="cloud" stroke={colour} d={path} />
      ))}
    </g>
  );
}

export interface Label {
  text: string;
  anchors: Point[];
}

// Each goes to the first free place beside one of its anchors, or is left out.
export function Labels({ labels, x, y }: { labels: Label[]; x: Scale; y: Scale }): JSX.Element {
  const [left = 0, right = 0] = x.range();
  const [bottom = 0, top = 0] = y.range();
  const taken = labels.flatMap(({ anchors }) => anchors.map(([cx, cy]) => [cx - 6, cy - 6, cx + 6, cy + 6] as const));
  const placed = labels.map(({ text, anchors }, index) => {
    const width = 6.6 * text.length;
    for (const rise of [0, 15, -15, 30, -30, 45, -45, 60, -60]) {
      for (const [[cx, cy], side] of anchors.flatMap((anchor) => [1, -1].map((way) => [anchor, way] as const))) {
        const gap = 11 + Math.abs(rise) / 3;
        const box = [
          side > 0 ? cx + gap : cx - gap - width,
          cy - rise - 7,
          side > 0 ? cx + gap + width : cx - gap,
          cy - rise + 6,
        ] as const;
        const isInside = cx > left && cx <= right && box[0] > left && box[2] < right && box[1] > top && box[3] < bottom;
        if (
          !isInside ||
          taken.some((other) => box[0] < other[2] && other[0] < box[2] && box[1] < other[3] && other[1] < box[3])
        )
          continue;
        taken.push(box);
        return (
          <g key={index}>
            {rise !== 0 && (
              <path
                class="leader"
                d={pathOf([
                  [cx, cy],
                  [cx + side * (gap - 2), cy - rise],
                ])}
              />
            )}
            <text class="label" x={cx + side * gap} y={cy - rise + 4} text-anchor={side > 0 ? "start" : "end"}>
              {text}
            </text>
          </g>
        );
      }
    }
    return null;
  });
  return <g>{placed}</g>;
}
