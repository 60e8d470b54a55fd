// The roofline of a profile's hot kernels, or of its time windows.
import type { JSX } from "preact";
import { useState } from "preact/hooks";

import { kernelOf, labelOf, type Level, levels, type Profile, type Row } from "../data";
import { billions, cut, levelColours, percent, plain, seriesColour, times } from "../format";
import { chosenWindows, relevance, type ViewProps } from "../selection";
import { terms } from "../terms";
import { Cloud, Labels, pathOf, type Point, type Scale } from "./axes";
import { Choice, Figure, pressable } from "./card";
import { highestIntensity, markerOf, RooflineChart, RoofLines } from "./roofline";
import { shareOfTime } from "./work";

type Placed = ViewProps & { x: Scale; y: Scale };

const pointOn = ({ x, y }: Placed, intensity: number, rate = 0): Point => [
  x(Math.min(intensity, highestIntensity)),
  y(rate / 1e9),
];

function WindowMarks(props: Placed): JSX.Element {
  const { windows } = props.profile;
  return (
    <Cloud
      indices={chosenWindows(props.profile, props.selection)}
      colourOf={(index) => seriesColour((windows.phase[index] ?? 1) - 1)}
      at={(index) =>
        windows.rate[index] && windows.intensity[index]
          ? pointOn(props, windows.intensity[index], windows.rate[index])
          : undefined
      }
    />
  );
}

function KernelMarks(props: Placed & { rows: Row[]; shown: Level[] }): JSX.Element {
  const { profile, selection, select, rows, shown, x, y } = props;
  const share = shareOfTime(profile);
  const isRelevant = relevance(profile, selection);
  const focus = rows.find((row) => row.kernel === selection.kernel);
  const points = (row: Row): [Level, Point][] =>
    shown.flatMap((level) =>
      row.intensity[level] && (row.intensity[level] <= highestIntensity || level === shown[0])
        ? [[level, pointOn(props, row.intensity[level], row.flops_per_second)]]
        : [],
    );
  const [start] = focus
    ? points(focus)
        .filter(([level]) => level === focus.bound)
        .concat(points(focus))
        .map(([, point]) => point)
    : [];
  const goal = focus?.flops_per_second && focus.mix_headroom && y((focus.flops_per_second * focus.mix_headroom) / 1e9);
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
      {rows.map((row) => (
        <g
          key={row.kernel}
          class={isRelevant(row.kernel) ? "mark" : "mark dim"}
          data-kernel={row.kernel}
          {...pressable(() => select({ kernel: row.kernel === selection.kernel ? undefined : row.kernel }))}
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
      {start && goal ? (
        <g>
          <path class="roof dashed" d={pathOf([start, [start[0], goal]])} />
          <text class="label" x={start[0] + 5} y={goal + 12}>
            {times(focus.mix_headroom)}
          </text>
        </g>
      ) : null}
      <Labels labels={labels} x={x} y={y} />
    </>
  );
}

function plottedRows(profile: Profile, id: number | undefined): Row[] {
  const selected = kernelOf(profile, id);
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
  return all;
}

const extremes = (values: number[]): number[] =>
  values.reduce(
    ([low = Infinity, high = 0], value) =>
      value > 0 && (value < low || value > high) ? [Math.min(low, value), Math.max(high, value)] : [low, high],
    [Infinity, 0],
  );

function precisionsOf(rows: Row[]): [string, string][] {
  const options = [...new Set(rows.map((row) => row.roofs?.precision ?? ""))].map((name): [string, string] => [
    name,
    name,
  ]);
  return options.length > 1 ? [["", "All precisions"], ...options] : options;
}

function LevelSwitch({ level, isOn, toggle }: { level: Level; isOn: boolean; toggle: () => void }): JSX.Element {
  return (
    <label title={terms[level]}>
      <input type="checkbox" style={{ accentColor: levelColours[level] }} checked={isOn} onChange={toggle} />
      {level}
    </label>
  );
}

// Its roofs are the selected kernel's, or else the longest one's.
export function Roofline(props: ViewProps & { height: number; onlyWindows?: boolean }): JSX.Element {
  const { profile, selection, height, onlyWindows = false } = props;
  const [hidden, setHidden] = useState<Level[]>([]);
  const [precision, setPrecision] = useState("");
  const [chosenDevice, setDevice] = useState<number>();
  const selected = kernelOf(profile, selection.kernel);
  const all = plottedRows(profile, selection.kernel);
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
        ...(hasWindows ? extremes(windows.intensity) : []),
      ]}
      rates={[
        ...(onlyWindows ? [] : rows).map((row) => row.flops_per_second),
        ...(hasWindows ? extremes(windows.rate) : []),
      ]}
    >
      {(x, y) => (
        <>
          <RoofLines roofs={roofs && { ...roofs, mix: focus ? roofs.mix : undefined }} shown={shown} x={x} y={y} />
          {hasWindows && <WindowMarks {...props} x={x} y={y} />}
          {!onlyWindows && <KernelMarks {...props} {...{ rows, shown, x, y }} />}
        </>
      )}
    </RooflineChart>
  );
  const toggle = (level: Level): void =>
    setHidden(hidden.includes(level) ? hidden.filter((other) => other !== level) : [...hidden, level]);
  const devices = profile.devices.map((each, index): [number, string] => [index, cut(each.name, 24)]);
  const tools = !onlyWindows && [
    known.map((level) => (
      <LevelSwitch key={level} level={level} isOn={shown.includes(level)} toggle={() => toggle(level)} />
    )),
    <Choice key="precision" label="Precision" value={precision} onChange={setPrecision} options={precisionsOf(all)} />,
    <Choice key="device" label="Device" value={device} onChange={setDevice} options={devices} />,
  ];
  const threads =
    roofs && profile.devices[device]?.allowed_cpus
      ? `, for ${roofs.threads} thread${roofs.threads === 1 ? "" : "s"}`
      : "";
  return <Figure title={`Roofline${threads}`} height={height} draw={draw} tools={tools} />;
}
