// The roofline with latency as its third dimension, and its two flat projections.
import type { JSX } from "preact";
import { useState } from "preact/hooks";

import { labelOf, type Row } from "../data";
import { cut, seconds, seriesColour } from "../format";
import { across, Axes, Cloud, type Point, type Scale, scaleOf, upward } from "../parts/axes";
import { Figure, Missing, pressable } from "../parts/card";
import { Cube, type Triple } from "../parts/cube";
import { highestIntensity } from "../parts/roofline";
import { chosenWindows, relevance, type ViewProps } from "../selection";

const height = 590;

const tripleOf = (intensity = 0, latency = 0, rate = 0): Triple | undefined =>
  intensity && latency && rate ? [Math.min(intensity, highestIntensity), latency * 1e9, rate / 1e9] : undefined;

export function LatencyView({ profile, selection, select }: ViewProps): JSX.Element {
  const [angles, setAngles] = useState<[number, number]>([35, 22]);
  const { windows } = profile;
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
  const labelled = rows.map(({ row, triple }) => ({ label: cut(labelOf(profile, row.kernel), 26), triple }));
  const box = (width: number): JSX.Element => (
    <Cube {...{ width, height, angles, setAngles, titles, scale, marks }} rows={labelled} />
  );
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
            value={angles[0]}
            onInput={(event) => setAngles([event.currentTarget.valueAsNumber, angles[1]])}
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
