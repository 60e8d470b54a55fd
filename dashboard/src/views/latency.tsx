// The roofline with latency as its third dimension, and its two flat projections.
import type { JSX } from "preact";
import { useState } from "preact/hooks";

import { listIn, numberIn } from "../address";
import { useView } from "../context";
import { type Chart, labelOf, type Point, type Row, type Series } from "../data";
import { percent, seconds } from "../format";
import { Missing } from "../parts/card";
import { ChartFigure, withLayer } from "../parts/chart";
import { Cube } from "../parts/cube";
import { Figure } from "../parts/figure";
import { Cloud, phaseKeys } from "../parts/marks";
import { bar, figure } from "../parts/table";
import { rateColumn, rowSubjects, RowTable } from "../parts/work";

const height = 530;

const withoutLabel = ({ label, spots, ...series }: Series): Series => ({
  ...series,
  spots: spots.map((spot) => ({ ...spot, detail: label })),
});

function Box({ side, floor }: { side: Chart; floor: Chart }): JSX.Element {
  const view = useView();
  const { profile, address, go } = view;
  const [turn = 35, tilt = 22] = listIn(address.angles).map(numberIn);
  const [dragged, setDragged] = useState<Point>();
  const angles = dragged ?? [turn, tilt];
  const keep = (chosen: Point): void => {
    go({ angles: chosen.map(Math.round).join() }, true);
    setDragged(undefined);
  };
  const drag = ({ buttons, movementX, movementY }: PointerEvent): void => {
    if (buttons !== 1) return;
    setDragged([(angles[0] + movementX / 2 + 360) % 360, Math.min(80, Math.max(0, angles[1] + movementY / 2))]);
  };
  const release = (): void => dragged && keep(dragged);
  const series = floor.series.map((each, index): [Series, number] => [each, side.series[index]?.spots[0]?.at[1] ?? 0]);
  const draw = (width: number): JSX.Element => (
    <g class="zoom" onPointerMove={drag} onPointerUp={release} onPointerLeave={release}>
      <rect width={width} height={height} fill="none" pointer-events="all" />
      <Cube {...{ width, height, angles, series }} axes={[floor.x, floor.y, side.y]} subjects={rowSubjects(view)} />
    </g>
  );
  const slider = (
    <input
      type="range"
      aria-label="Turn"
      max={360}
      value={angles[0]}
      onInput={(event) => setDragged([event.currentTarget.valueAsNumber, angles[1]])}
      onChange={(event) => keep([event.currentTarget.valueAsNumber, angles[1]])}
    />
  );
  const remark = `${series.length} of ${profile.table.length} rows; the table has all`;
  const legend = [...side.legend, { label: "Hollow: off the axes" }, { label: remark }];
  return <Figure title="Roofline with latency; drag to turn it" {...{ height, draw, legend }} tools={slider} />;
}

const isLong = (row: Row): boolean => (row.share ?? 0) > 0.005;

// Of rows in falling order. The first may well have no point, as a row that waits for its loads does little arithmetic.
function Highest({ rows }: { rows: Row[] }): JSX.Element {
  const { profile } = useView();
  const [first, long] = [rows[0], rows.find(isLong)];
  const named = (row: Row): JSX.Element => (
    <>
      <b>{seconds(row.latency_seconds)}</b>, in {labelOf(profile, row.kernel)} ({percent(row.share)} of the time).
    </>
  );
  return (
    <p data-highest>
      The highest mean latency of a load is {first && named(first)}{" "}
      {long && long !== first && <>Of the rows with 1% of the time, it is {named(long)} </>}
      Latencies are {first?.method.latency === "counter" ? "the processor's samples" : "modelled, with no prefetching"}.
    </p>
  );
}

export function LatencyView(): JSX.Element {
  const view = useView();
  const { profile } = view;
  const { subject } = view.selection;
  const rows = profile.table.filter((row) => row.latency_seconds !== undefined);
  if (rows.length === 0) return <Missing what="load latencies" command="rafter record -- PROGRAM" />;
  const [side, floor] = (["side", "floor"] as const).map((name) => {
    const chart = profile.latency[name];
    const series = chart.series.filter((each) => each.subject !== subject?.kernel.id);
    const legend = [{ label: "kernel", colour: "var(--ink)" }, ...phaseKeys(profile)];
    return withLayer({ ...chart, series, legend }, subject?.work[name]);
  }) as [Chart, Chart];
  // The flat charts have room for two names.
  const latencies = side.series.map((each) => each.spots[0]?.at[0] ?? 0);
  const isNamed = (each: Series, at: number): boolean =>
    each.subject === subject?.kernel.id || latencies[at] === Math.max(...latencies);
  const flat = (chart: Chart, first: number, second: number): JSX.Element => (
    <ChartFigure
      chart={{ ...chart, series: chart.series.map((each, at) => (isNamed(each, at) ? each : withoutLabel(each))) }}
      height={228}
      subjects={rowSubjects(view)}
      under={(at) => (
        <Cloud at={(parts) => (parts.length < 3 ? undefined : at([parts[first] ?? 0, parts[second] ?? 0]))} />
      )}
    />
  );
  const [highest, ...others] = rows.sort((one, other) => (other.latency_seconds ?? 0) - (one.latency_seconds ?? 0));
  return (
    <>
      <div class="card wide">
        <Highest rows={rows} />
        {subject && !subject.work.side && (
          <p role="note">
            {subject.name} has no point:{" "}
            {subject.work.no_point ?? "its latency, or its bytes at this level, are unknown"}.
          </p>
        )}
      </div>
      <Box side={side} floor={floor} />
      <div class="stack">
        {flat(side, 2, 1)}
        {flat(floor, 0, 2)}
      </div>
      <RowTable
        name="latency"
        title="Mean latency of a load: the highest, then the rows with 1% of the time, then the rest"
        wide
        rows={12}
        items={[highest ?? [], others.sort((one, other) => Number(isLong(other)) - Number(isLong(one)))].flat()}
        columns={[
          figure("Latency", (row) => row.latency_seconds, seconds),
          bar("Time", (row) => row.share),
          rateColumn(),
        ]}
      />
    </>
  );
}
