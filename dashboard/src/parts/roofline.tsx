// The roofline chart, which zooms and pans.
import { select as selectNode } from "d3-selection";
import { symbol, symbolCircle, symbolSquare, symbolTriangle, symbolStar, symbolDiamond } from "d3-shape";
import { zoom, zoomIdentity, type ZoomTransform } from "d3-zoom";
import type { ComponentChildren, JSX } from "preact";
import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";

import { type Level, levels, type Work } from "../data";
import { billions, levelColours } from "../format";
import { across, Axes, pathOf, type Point, type Scale, scaleOf, upward } from "./axes";

export type Roofs = Work["roofs"];
export const highestIntensity = 300;

const shapes = { L1: symbolCircle, L2: symbolSquare, L3: symbolTriangle, HBM: symbolStar, DRAM: symbolDiamond };
export const markerOf = (level: Level, area: number): string => symbol(shapes[level], area)() ?? "";

export function RoofLines({
  roofs,
  shown,
  x,
  y,
  colour,
}: {
  roofs: Roofs;
  shown: Level[];
  x: Scale;
  y: Scale;
  colour?: string;
}): JSX.Element | null {
  if (!roofs) return null;
  const [low = 1, high = 1] = x.domain();
  const [floor = 1, ceiling = 1] = y.domain();
  const peak = roofs.peak === undefined ? ceiling : roofs.peak / 1e9;
  const slopes = levels.flatMap((level) =>
    shown.includes(level) && roofs.bandwidths[level] ? [[level, roofs.bandwidths[level] / 1e9] as const] : [],
  );
  const steepest = Math.max(...slopes.map(([, slope]) => slope), 0);
  const flat = (rate: number | undefined, name: string, isDashed: boolean): ComponentChildren =>
    rate && (
      <g data-roof={name}>
        <path
          class={isDashed ? "roof dashed" : "roof"}
          style={{ stroke: colour }}
          d={pathOf([
            [x(Math.max(low, steepest ? rate / 1e9 / steepest : 0)), y(rate / 1e9)],
            [x(high), y(rate / 1e9)],
          ])}
        />
        {!colour && (
          <text
            class="label"
            x={x(high) - 4}
            y={y(rate / 1e9) + (isDashed ? 13 : -5)}
            text-anchor="end"
          >{`${name} ${billions(rate)} GFLOP/s`}</text>
        )}
      </g>
    );
  let along = 0;
  return (
    <g>
      {slopes.toReversed().map(([level, slope]) => {
        const first = Math.max(low, floor / slope);
        const [start, end]: [Point, Point] = [
          [x(first), y(first * slope)],
          [x(peak / slope), y(peak)],
        ];
        const angle = (Math.atan2(end[1] - start[1], end[0] - start[0]) * 180) / Math.PI;
        const neighbour = slopes.some(([, other]) => other < slope && other > slope / 1.7);
        along = neighbour ? along + 80 : 14;
        return (
          first < peak / slope && (
            <g key={level} data-roof={level}>
              <path class="roof" style={{ stroke: colour ?? levelColours[level] }} d={pathOf([start, end])} />
              {!colour && (
                <text
                  class="label"
                  style={{ fill: levelColours[level] }}
                  transform={`translate(${start.join()}) rotate(${angle})`}
                  x={along}
                  y={-4}
                >{`${level} ${billions(slope * 1e9)} GB/s`}</text>
              )}
            </g>
          )
        );
      })}
      {flat(roofs.peak, `${roofs.precision ?? ""} peak`.trim(), false)}
      {roofs.mix && roofs.peak && roofs.mix < 0.95 * roofs.peak ? flat(roofs.mix, "its own mix", true) : null}
    </g>
  );
}

interface Props {
  width: number;
  height: number;
  intensities: (number | undefined)[];
  rates: (number | undefined)[]; // in FLOP/s
  roofs: Roofs[];
  xTitle?: string;
  children: (x: Scale, y: Scale) => ComponentChildren;
}

export function RooflineChart({
  width,
  height,
  intensities,
  rates,
  roofs,
  xTitle = "FLOP/byte",
  children,
}: Props): JSX.Element {
  const [transform, setTransform] = useState(zoomIdentity);
  const area = useRef<SVGGElement>(null);
  const behaviour = useRef(zoom<SVGGElement, unknown>().scaleExtent([0.5, 50]));
  const clip = useId();
  useLayoutEffect(() => {
    if (area.current)
      selectNode(area.current).call(
        behaviour.current.on("zoom", (event: { transform: ZoomTransform }) => setTransform(event.transform)),
      );
  }, []);
  const onKeyDown = (event: KeyboardEvent): void => {
    if (!area.current) return;
    const node = selectNode(area.current);
    const step = { ArrowLeft: [40, 0], ArrowRight: [-40, 0], ArrowUp: [0, 40], ArrowDown: [0, -40] }[event.key];
    const factor = { "+": 1.4, "=": 1.4, "-": 1 / 1.4 }[event.key];
    if (step) behaviour.current.translateBy(node, (step[0] ?? 0) / transform.k, (step[1] ?? 0) / transform.k);
    if (factor) behaviour.current.scaleBy(node, factor);
    if (event.key === "0") behaviour.current.transform(node, zoomIdentity);
    if (step || factor) event.preventDefault();
  };
  const ridges = roofs.flatMap((each) =>
    Object.values(each?.bandwidths ?? {}).map((bandwidth) => each?.peak && (2 * each.peak) / bandwidth),
  );
  const x = transform.rescaleX(
    scaleOf(
      [...intensities.map((value) => value && Math.min(value, highestIntensity)), ...ridges, 0.05],
      across(width),
    ),
  );
  const y = transform.rescaleY(
    scaleOf(
      [...rates, ...roofs.map((each) => each?.peak)].map((rate) => rate && rate / 1e9),
      upward(height),
    ),
  );
  const [[left, right], [bottom, top]] = [across(width), upward(height)];
  const box = { x: left, y: top, width: right - left, height: bottom - top };
  return (
    <>
      <clipPath id={clip}>
        <rect {...box} />
      </clipPath>
      <Axes x={x} y={y} xTitle={xTitle} yTitle="GFLOP/s" />
      <g
        ref={area}
        class="zoom"
        clip-path={`url(#${clip})`}
        tabindex={0}
        onKeyDown={onKeyDown}
        aria-label="Drag or use the arrow keys to pan; scroll or press + and - to zoom; 0 resets"
      >
        <rect {...box} fill="transparent" />
        {children(x, y)}
      </g>
    </>
  );
}
