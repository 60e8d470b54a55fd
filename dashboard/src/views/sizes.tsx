// Throughput against size, and scaling as predicted and as measured.
import type { JSX } from "preact";
import { useState } from "preact/hooks";

import type { Saturation } from "../data";
import { billions, bytes, seconds, withParameters } from "../format";
import type { Point, Scale } from "../parts/axes";
import { Choice, Missing } from "../parts/card";
import { Lines, type Series } from "../parts/lines";
import { figure, Table, text } from "../parts/table";
import type { ViewProps } from "../selection";

const shades: Record<string, string> = { "size-limited": "#e69f00", "cache-bound": "#009e73", "DRAM-bound": "#cc79a7" };

function regimes({ runs }: Saturation, x: Scale, y: Scale): JSX.Element[] {
  const [bottom = 0, top = 0] = y.range();
  let [left = 0] = x.range();
  return runs.flatMap((run, at) => {
    const next = runs[at + 1];
    if (next?.regime === run.regime) return [];
    const [first, last] = [left, (left = next ? x(Math.sqrt(run.bytes * next.bytes)) : (x.range()[1] ?? 0))];
    return (
      <g key={at} data-regime={run.regime}>
        <rect
          x={first}
          y={top}
          width={last - first}
          height={bottom - top}
          fill={shades[run.regime] ?? "#8c8c8c"}
          fill-opacity={0.13}
        />
        {last - first > 60 && (
          <text x={(first + last) / 2} y={top + 12} text-anchor="middle">
            {run.regime}
          </text>
        )}
      </g>
    );
  });
}

function throughputs(curve: Saturation): Series[] {
  const shapes = [...Map.groupBy(curve.runs, (run) => run.best_shape ?? "measured")];
  return [
    ...shapes.map(([name, runs]): Series => ({
      name,
      draws: "dots",
      points: runs.map((run) => [run.bytes, run.bytes / run.seconds / 1e9]),
    })),
    {
      name: "fit",
      draws: "line",
      colour: "#8c8c8c",
      points: curve.runs.map((run) => [run.bytes, run.bytes / run.fitted_seconds / 1e9]),
    },
  ];
}

export function SizesView({ profile, selection, select }: ViewProps): JSX.Element {
  const [chosen, setChosen] = useState(
    Math.max(
      0,
      profile.saturation.findIndex((each) => each.runs.some((run) => run.kernel === selection.kernel)),
    ),
  );
  const curve = profile.saturation[chosen];
  if (!curve && profile.scaling.length === 0)
    return <Missing what="runs at several sizes" command="rafter sweep --param n=1K..64M -- PROGRAM {n}" />;
  const efficiencies: Series[] = profile.scaling.slice(0, 6).map((each) => ({
    name: `${withParameters(each.kernel, each.parameters)}, measured`,
    points: each.runs.map((run) => [run.workers, 100 * (1 - run.efficiency_loss)]),
  }));
  if (curve)
    efficiencies.unshift({
      name: "predicted, on devices with their own caches",
      points: [[1, 100], ...curve.strong_scaling.map((each): Point => [each.devices, 100 * each.efficiency])],
    });
  return (
    <>
      {curve && (
        <Lines
          title="Throughput against size"
          xTitle="Bytes of one launch"
          yTitle="GB/s"
          logX
          xText={(size) => bytes(size).replace(".0", "")}
          under={(x, y) => regimes(curve, x, y)}
          tools={
            <Choice
              label="Kernel"
              value={chosen}
              onChange={setChosen}
              options={profile.saturation.map((each, index) => [index, withParameters(each.kernel, each.parameters)])}
            />
          }
          series={throughputs(curve)}
        />
      )}
      <Lines title="Strong scaling" xTitle="Workers" yTitle="Efficiency (%)" logX series={efficiencies} />
      {curve && (
        <Table<Saturation>
          title="Fits"
          items={profile.saturation}
          classOf={(each) => (each === curve ? "chosen" : "")}
          onPick={(each) => setChosen(profile.saturation.indexOf(each))}
          columns={[
            text("Kernel", (each) => withParameters(each.kernel, each.parameters)),
            figure("Launch cost", (each) => each.launch_seconds, seconds),
            figure("Last cache", (each) => each.cache_bytes, bytes),
            figure("Saturation", (each) => each.saturation_bytes, bytes),
            figure(
              "Plateau",
              (each) => each.dram_bandwidth,
              (value, each) => (each.saturated ? `${billions(value)} GB/s` : "not saturated"),
            ),
          ]}
        />
      )}
      {curve && (
        <Table<Saturation["runs"][number]>
          title="Sizes"
          items={curve.runs}
          rows={6}
          classOf={(run) => (run.kernel === selection.kernel ? "chosen" : "")}
          onPick={(run) => select({ kernel: run.kernel })}
          columns={[
            figure("Bytes", (run) => run.bytes, bytes),
            figure("GB/s", (run) => run.bytes / run.seconds, billions),
            text("Regime", (run) => run.regime),
            text("Best shape", (run) => run.best_shape),
          ]}
        />
      )}
    </>
  );
}
