// The first screen: what to fix first, the roofline, and the hot kernels.
import type { JSX } from "preact";
import { useState } from "preact/hooks";

import { type Advice, kernelOf, labelOf, type Level, levels, lineage, type Row } from "../data";
import { billions, cut, levelColours, percent, place, plain, seconds, seriesColour, times } from "../format";
import { Cloud, Labels, pathOf, type Point, type Scale } from "../parts/axes";
import { Card, Choice, Figure, Missing, pressable } from "../parts/card";
import { highestIntensity, markerOf, RooflineChart, RoofLines } from "../parts/roofline";
import { Table, text } from "../parts/table";
import { shareOfTime, workColumns } from "../parts/work";
import { chosenWindows, relevance, type ViewProps } from "../selection";
import { terms } from "../terms";

export function AdviceText({ advice }: { advice: Advice }): JSX.Element {
  return (
    <>
      {`${advice.evidence} ${advice.change}`
        .split("`")
        .map((part, index) => (index % 2 === 1 ? <code key={index}>{part}</code> : part))}
    </>
  );
}

function FixFirst({ profile, select }: ViewProps): JSX.Element {
  const atRoof = profile.table
    .slice(0, 3)
    .filter((row) => row.at_roof)
    .map((row) => labelOf(profile, row.kernel));
  return (
    <section class="fixes wide" aria-label="Fix first">
      {profile.fix_first.map((advice, index) => (
        <article key={index} class="card" {...pressable(() => select({ kernel: advice.kernel, view: "source" }))}>
          <header>
            <h2>
              {index === 0 ? "Fix first" : "Then"}: {advice.id}
            </h2>
            <b>saves {seconds(advice.saves_seconds)}</b>
          </header>
          <p>
            <span class="faint">{place(advice.file, advice.line) || labelOf(profile, advice.kernel)}</span>{" "}
            <AdviceText advice={advice} />
          </p>
        </article>
      ))}
      {profile.fix_first.length === 0 && (
        <Card title="Fix first">
          <p>Rafter has no change to suggest.{atRoof.length > 0 && ` Already at the roof: ${atRoof.join(", ")}.`}</p>
        </Card>
      )}
    </section>
  );
}

// Its roofs are the selected kernel's, or else the longest one's.
export function Roofline({
  profile,
  selection,
  select,
  height,
  onlyWindows = false,
}: ViewProps & { height: number; onlyWindows?: boolean }): JSX.Element {
  const [hidden, setHidden] = useState<Level[]>([]);
  const [precision, setPrecision] = useState("");
  const [chosenDevice, setDevice] = useState<number>();
  const selected = kernelOf(profile, selection.kernel);
  const share = shareOfTime(profile);
  const isPlotted = (row: Row): boolean =>
    Boolean(
      row.flops_per_second &&
      row.roofs?.precision &&
      (row.kernel === selected?.id || (share(row.kernel, row) ?? 1) >= 0.01),
    );
  const all = profile.table.filter(isPlotted).slice(0, 9);
  if (selected && !all.some((row) => row.kernel === selected.id))
    all.unshift(...[{ ...selected, kernel: selected.id }].filter(isPlotted));
  const device = chosenDevice ?? selected?.device ?? kernelOf(profile, all[0]?.kernel)?.device ?? 0;
  const rows = all.filter(
    (row) => kernelOf(profile, row.kernel)?.device === device && [row.roofs?.precision, ""].includes(precision),
  );
  const { windows } = profile;
  const known = onlyWindows ? [windows.level] : levels.filter((level) => all.some((row) => level in row.intensity));
  const shown = known.filter((level) => !hidden.includes(level));
  const focus = rows.find((row) => row.kernel === selected?.id);
  const roofs = onlyWindows || rows.length === 0 ? profile.total.roofs : (focus ?? rows[0])?.roofs;
  const hasWindows = onlyWindows || selection.thread !== undefined || selection.from !== undefined;
  const isRelevant = relevance(profile, selection);

  const marks = (x: Scale, y: Scale): JSX.Element => {
    const at = (intensity: number, rate = 0): Point => [x(Math.min(intensity, highestIntensity)), y(rate / 1e9)];
    const points = (row: Row): [Level, Point][] =>
      shown.flatMap((level) =>
        row.intensity[level] && (row.intensity[level] <= highestIntensity || level === shown[0])
          ? [[level, at(row.intensity[level], row.flops_per_second)]]
          : [],
      );
    const [start] = focus
      ? points(focus)
          .filter(([level]) => level === focus.bound)
          .concat(points(focus))
          .map(([, point]) => point)
      : [];
    const goal =
      focus?.flops_per_second && focus.mix_headroom && y((focus.flops_per_second * focus.mix_headroom) / 1e9);
    const labels = rows
      .filter((row) => isRelevant(row.kernel))
      .map((row) => ({
        text: cut(labelOf(profile, row.kernel), 34),
        anchors: points(row)
          .map(([, point]) => point)
          .reverse(),
      }));
    return (
      <>
        <RoofLines roofs={roofs && { ...roofs, mix: focus ? roofs.mix : undefined }} shown={shown} x={x} y={y} />
        {hasWindows && (
          <Cloud
            indices={chosenWindows(profile, selection)}
            colourOf={(index) => seriesColour((windows.phase[index] ?? 1) - 1)}
            at={(index) =>
              windows.rate[index] && windows.intensity[index]
                ? at(windows.intensity[index], windows.rate[index])
                : undefined
            }
          />
        )}
        {!onlyWindows &&
          rows.map((row) => (
            <g
              key={row.kernel}
              class={isRelevant(row.kernel) ? "mark" : "mark dim"}
              data-kernel={row.kernel}
              {...pressable(() => select({ kernel: row.kernel === selected?.id ? undefined : row.kernel }))}
            >
              <path class="leader" d={pathOf(points(row).map(([, point]) => point))} />
              {points(row).map(([level, point], index) => (
                <path
                  key={level}
                  data-level={level}
                  class="marker"
                  fill={levelColours[level]}
                  transform={`translate(${point.join()})`}
                  d={markerOf(level, (50 + 330 * Math.min(share(row.kernel, row) ?? 0.2, 1)) * 0.8 ** index)}
                >
                  <title>{`${labelOf(profile, row.kernel)}: ${percent(share(row.kernel, row))} of the time, ${billions(row.flops_per_second)} GFLOP/s, ${plain(row.intensity[level])} FLOP/byte at ${level}`}</title>
                </path>
              ))}
            </g>
          ))}
        {!onlyWindows && start && goal ? (
          <g>
            <path class="roof dashed" d={pathOf([start, [start[0], goal]])} />
            <text class="label" x={start[0] + 5} y={goal + 12}>
              {times(focus.mix_headroom)}
            </text>
          </g>
        ) : null}
        {!onlyWindows && <Labels labels={labels} x={x} y={y} />}
      </>
    );
  };
  const extremes = (values: number[]): number[] =>
    hasWindows
      ? values.reduce(
          ([low = Infinity, high = 0], value) =>
            value > 0 && (value < low || value > high) ? [Math.min(low, value), Math.max(high, value)] : [low, high],
          [Infinity, 0],
        )
      : [];
  const draw = (width: number): JSX.Element => (
    <RooflineChart
      width={width}
      height={height}
      roofs={[roofs]}
      xTitle={onlyWindows ? `FLOP/byte at ${windows.level}` : "FLOP/byte"}
      intensities={[
        ...(onlyWindows ? [] : rows).flatMap((row) =>
          shown
            .map((level) => row.intensity[level])
            .filter((value = 0, index) => index === 0 || value <= highestIntensity),
        ),
        ...extremes(windows.intensity),
      ]}
      rates={[...(onlyWindows ? [] : rows).map((row) => row.flops_per_second), ...extremes(windows.rate)]}
    >
      {marks}
    </RooflineChart>
  );
  const tools = !onlyWindows && [
    known.map((level) => (
      <label key={level} title={terms[level]}>
        <input
          type="checkbox"
          style={{ accentColor: levelColours[level] }}
          checked={shown.includes(level)}
          onChange={() =>
            setHidden(hidden.includes(level) ? hidden.filter((other) => other !== level) : [...hidden, level])
          }
        />
        {level}
      </label>
    )),
    <Choice
      key="precision"
      label="Precision"
      value={precision}
      onChange={setPrecision}
      options={[...new Set(all.map((row) => row.roofs?.precision ?? ""))].flatMap(
        (name, index, names): [string, string][] =>
          names.length > 1 && index === 0
            ? [
                ["", "All precisions"],
                [name, name],
              ]
            : [[name, name]],
      )}
    />,
    <Choice
      key="device"
      label="Device"
      value={device}
      onChange={setDevice}
      options={profile.devices.map((each, index) => [index, cut(each.name, 24)])}
    />,
  ];
  const threads =
    roofs && profile.devices[device]?.allowed_cpus
      ? `, for ${roofs.threads} thread${roofs.threads === 1 ? "" : "s"}`
      : "";
  return <Figure title={`Roofline${threads}`} height={height} draw={draw} tools={tools} />;
}

export function RooflineView(props: ViewProps): JSX.Element {
  const { profile, selection, select } = props;
  if (profile.table.length === 0) return <Missing what="kernels" command="rafter record -- PROGRAM" />;
  const share = shareOfTime(profile);
  const isRelevant = relevance(profile, selection);
  const own = lineage(profile, selection.kernel).find((kernel) =>
    profile.table.some((row) => row.kernel === kernel.id),
  )?.id;
  return (
    <>
      <FixFirst {...props} />
      <Roofline {...props} height={Math.max(380, innerHeight - 285)} />
      <Table<Row>
        title="Hot kernels"
        items={profile.table.filter((row) => row.seconds !== 0 || row.kernel === own)}
        rows={Math.max(12, Math.floor((innerHeight - 345) / 26))}
        columns={[
          text(
            "Kernel",
            (row) => labelOf(profile, row.kernel),
            (row) => cut(labelOf(profile, row.kernel), 36),
          ),
          ...workColumns((row: Row) => share(row.kernel, row)),
        ]}
        classOf={(row) => (row.kernel === own ? "chosen" : isRelevant(row.kernel) ? "" : "dim")}
        onPick={(row) => select({ kernel: row.kernel === selection.kernel ? undefined : row.kernel })}
      />
    </>
  );
}
