// The roofline with latency as its third dimension, and its two flat projections.
import type { JSX } from "preact";
import { useState } from "preact/hooks";

import { labelOf, type Row } from "../data";
import { cut, seconds, seriesColour } from "../format";
import {
  across,
  Axes,
  Cloud,
  Labels,
  pathOf,
  type Point,
  type Scale,
  scaleOf,
  ticksOf,
  tickText,
  upward,
} from "../parts/axes";
import { Figure, Missing, pressable } from "../parts/card";
import { highestIntensity } from "../parts/roofline";
import { chosenWindows, relevance, type ViewProps } from "../selection";

type Triple = [intensity: number, nanoseconds: number, gflops: number];
const height = 590;

export function LatencyView({ profile, selection, select }: ViewProps): JSX.Element {
  const [[turn, tilt], setAngles] = useState([35, 22]);
  const { windows } = profile;
  const tripleOf = (intensity = 0, latency = 0, rate = 0): Triple | undefined =>
    intensity && latency && rate ? [Math.min(intensity, highestIntensity), latency * 1e9, rate / 1e9] : undefined;
  const ofRow = (row: Row): Triple | undefined =>
    tripleOf(
      row.intensity[windows.level] ?? highestIntensity,
      row.latency_seconds,
      row.roofs?.precision ? row.flops_per_second : 0,
    );
  const rows = profile.table
    .slice(0, 12)
    .flatMap((row) => [ofRow(row)].flatMap((triple) => (triple ? [{ row, triple }] : [])));
  if (rows.length === 0)
    return <Missing what="load latencies of floating-point kernels" command="rafter record --timeline -- PROGRAM" />;
  const chosen = chosenWindows(profile, selection).filter((_, at, all) => at % Math.ceil(all.length / 8000) === 0);
  const ofWindow = (at: number): Triple | undefined =>
    tripleOf(windows.intensity[at], windows.latency[at], windows.rate[at]);
  const all = [...rows.map(({ triple }) => triple), ...chosen.map(ofWindow)];
  const scale = (axis: 0 | 1 | 2, range: [number, number]): Scale =>
    scaleOf(
      all.map((triple) => triple?.[axis]),
      range,
    );
  const titles = [`FLOP/byte at ${windows.level}`, "Latency (ns)", "GFLOP/s"] as const;
  const isRelevant = relevance(profile, selection);
  const marks = (at: (triple: Triple) => Point): JSX.Element => (
    <>
      <Cloud
        indices={chosen}
        colourOf={(index) => seriesColour((windows.phase[index] ?? 1) - 1)}
        at={(index) => [ofWindow(index)].map((triple) => triple && at(triple))[0]}
      />
      {rows.map(({ row, triple }) => (
        <circle
          key={row.kernel}
          data-kernel={row.kernel}
          class={isRelevant(row.kernel) ? "mark marker solid" : "mark solid dim"}
          cx={at(triple)[0]}
          cy={at(triple)[1]}
          r={5.5}
          {...pressable(() => select({ kernel: row.kernel }))}
        >
          <title>{`${labelOf(profile, row.kernel)}: ${seconds(row.latency_seconds)}`}</title>
        </circle>
      ))}
    </>
  );
  const box = (width: number): JSX.Element => {
    const scales = [scale(0, [-1, 1]), scale(1, [-1, 1]), scale(2, [-1, 1])] as const;
    const [sin, cos] = [Math.sin((turn * Math.PI) / 180), Math.cos((turn * Math.PI) / 180)];
    const size = Math.min(width / 3.7, 165);
    const project = (a: number, b: number, c: number): Point => [
      width / 2 + size * (a * cos + b * sin),
      height / 2 -
        size * (c * Math.cos((tilt * Math.PI) / 180) + (b * cos - a * sin) * Math.sin((tilt * Math.PI) / 180)),
    ];
    const at = ([a, b, c]: Triple): Point => project(scales[0](a), scales[1](b), scales[2](c));
    // The walls stand at the back, and the ticks at the front.
    const [backA, backB] = [sin > 0 ? -1 : 1, cos > 0 ? 1 : -1];
    const caption = (point: Point, words: string, isTitle = false): JSX.Element => (
      <text class={isTitle ? "strong" : ""} x={point[0]} y={point[1] + 4} text-anchor="middle">
        {words}
      </text>
    );
    const grid = (
      axis: 0 | 1 | 2,
      corners: (part: number) => Point[],
      outside: (part: number, by: number) => Point,
    ): JSX.Element => (
      <g>
        {ticksOf(scales[axis], 6).map((tick) => (
          <g key={tick}>
            <path class="grid" d={pathOf(corners(scales[axis](tick)))} />
            {caption(outside(scales[axis](tick), 1.15), tickText(tick))}
          </g>
        ))}
        {[-1, 1].map((part) => (
          <path key={part} class="leader" d={pathOf(corners(part))} />
        ))}
        {caption(axis === 2 ? outside(1.15, 1.1) : outside(0, 1.6), titles[axis], true)}
      </g>
    );
    const drag = (event: PointerEvent): void => {
      if (event.buttons === 1)
        setAngles([(turn + event.movementX / 2 + 360) % 360, Math.min(80, Math.max(0, tilt + event.movementY / 2))]);
    };
    return (
      <g class="zoom" onPointerMove={drag}>
        <rect width={width} height={height} fill="transparent" />
        {grid(
          0,
          (a) => [project(a, -backB, -1), project(a, backB, -1), project(a, backB, 1)],
          (a, by) => project(a, -backB * by, -1),
        )}
        {grid(
          1,
          (b) => [project(-backA, b, -1), project(backA, b, -1), project(backA, b, 1)],
          (b, by) => project(-backA * by, b, -1),
        )}
        {grid(
          2,
          (c) => [project(backA, -backB, c), project(backA, backB, c), project(-backA, backB, c)],
          (c, by) => project(backA * by, -backB * by, c),
        )}
        {rows.map(({ row, triple }) => (
          <path
            key={row.kernel}
            class="leader dashed"
            d={pathOf([at(triple), project(scales[0](triple[0]), scales[1](triple[1]), -1)])}
          />
        ))}
        {marks(at)}
        <Labels
          x={scale(0, [0, width])}
          y={scale(2, [height, 0])}
          labels={rows.map(({ row, triple }) => ({
            text: cut(labelOf(profile, row.kernel), 26),
            anchors: [at(triple)],
          }))}
        />
      </g>
    );
  };
  const flat =
    (first: 0 | 1, second: 1 | 2) =>
    (width: number): JSX.Element => {
      const [x, y] = [scale(first, across(width)), scale(second, upward(260))];
      return (
        <>
          <Axes x={x} y={y} xTitle={titles[first]} yTitle={titles[second]} />
          {marks((triple) => [x(triple[first]), y(triple[second])])}
        </>
      );
    };
  return (
    <>
      <Figure
        title="Roofline with latency; drag to turn it"
        height={height}
        draw={box}
        tools={
          <input
            type="range"
            aria-label="Turn"
            max={360}
            value={turn}
            onInput={(event) => setAngles([event.currentTarget.valueAsNumber, tilt])}
          />
        }
      />
      <div class="stack">
        <Figure title="Rate against latency" height={260} draw={flat(1, 2)} />
        <Figure title="Latency against intensity" height={260} draw={flat(0, 1)} />
      </div>
    </>
  );
}
