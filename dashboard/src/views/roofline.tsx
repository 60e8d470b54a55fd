// The first screen: what to fix first, the roofline, and the hot kernels.
import type { JSX } from "preact";

import { listIn, numberIn, toggled } from "../address";
import { useView } from "../context";
import { type Chart, kernelOf, labelOf, type Level, levels, type Row } from "../data";
import { cut, error, percent } from "../format";
import { AdviceCard } from "../parts/advice";
import { Card, Choice, Missing } from "../parts/card";
import { ChartFigure, withLayer } from "../parts/chart";
import { PythonLines } from "../parts/python";
import { bar, figure } from "../parts/table";
import { rowSubjects, RowTable, verdictColumns, wholesOf } from "../parts/work";
import { noKernel, rowOf, subjectOf } from "../selection";
import { terms } from "../terms";

function FixFirst(): JSX.Element {
  const { profile, address, go } = useView();
  const shown = profile.advice.filter((advice) => advice.is_first || address.fixes === "all");
  const left = profile.advice.length - shown.length;
  const atRoof = profile.table.filter((row) => row.at_roof && (row.share ?? 0) >= 0.1);
  const names = atRoof.map((row) => `${labelOf(profile, row.kernel)} (${row.bound ?? ""})`).join(", ");
  return (
    <section class="fixes wide" aria-label="Fix first">
      {shown.map((advice, index) => (
        <AdviceCard key={index} advice={advice} lead={index === 0 ? "Fix first: " : "Then: "} />
      ))}
      {left > 0 && <button onClick={() => go({ fixes: "all" })}>{left} more</button>}
      {shown.length === 0 && (
        <Card title="Fix first">
          <p>
            Rafter has no change to suggest.
            {names && ` Already at the roof: ${names}. Only fewer FLOPs, fewer bytes or more cores can help there.`}
          </p>
        </Card>
      )}
      <PythonLines />
    </section>
  );
}

function withoutLevels(chart: Chart, hidden: string[]): Chart {
  const shown = <Item extends { level?: Level }>(items: Item[]): Item[] =>
    items.filter(({ level = "" }) => !hidden.includes(level));
  const series = chart.series.map((each) => ({ ...each, spots: shown(each.spots) }));
  return { ...chart, series, roofs: shown(chart.roofs), legend: shown(chart.legend) };
}

function LevelSwitch({ level }: { level: Level }): JSX.Element {
  const { page, address, go } = useView();
  return (
    <label title={terms[level]}>
      <input
        type="checkbox"
        style={{ accentColor: page.levels[level]?.colour }}
        checked={!listIn(address.hide).includes(level)}
        onChange={() => go({ hide: toggled(address.hide, level) })}
      />
      {level}
    </label>
  );
}

function Roofline(): JSX.Element | null {
  const view = useView();
  const { profile, address, go } = view;
  const { subject } = view.selection;
  const longest = kernelOf(profile, profile.table[0]?.kernel)?.device ?? 0;
  const device = subject?.kernel.device ?? numberIn(address.device) ?? longest;
  const whole = profile.rooflines[device] ?? profile.rooflines[longest];
  if (!whole) return null;
  const precisionOf = (id = 0): string => (rowOf(profile, id) ?? kernelOf(profile, id))?.precision ?? "";
  const precisions = [...new Set(whole.series.map((each) => precisionOf(each.subject)))];
  const precision = precisions.find((each) => each === address.precision) ?? "";
  const series = whole.series.filter((each) => [precisionOf(each.subject), ""].includes(precision));
  // A kernel's row and its total are two points, so the one must not stand for the other.
  const others = series.filter((each) => each.subject !== subject?.kernel.id);
  const chart = withLayer({ ...whole, series: others }, subject?.work.roofline);
  const tools = [
    levels
      .filter((level) => whole.legend.some((key) => key.level === level))
      .map((level) => <LevelSwitch key={level} level={level} />),
    <Choice
      key="precision"
      label="Precision"
      value={precision}
      onChange={(chosen) => go({ precision: chosen })}
      options={precisions.length > 1 ? ["", ...precisions].map((name) => [name, name || "All precisions"]) : []}
    />,
    <Choice
      key="device"
      label="Device"
      value={device}
      onChange={(chosen) => go({ ...noKernel, device: chosen })}
      options={profile.devices.map((each, index) => [index, cut(each.name, 24)])}
    />,
  ];
  const long = profile.table
    .filter((row) => kernelOf(profile, row.kernel)?.device === device)
    .filter((row, at) => at === 0 || (at < 3 && (row.share ?? 0) >= 0.1));
  const unplaced = (subject ? [subject] : long.flatMap((row) => subjectOf(profile, row.kernel) ?? [])).filter(
    ({ work }) => work.no_point,
  );
  return (
    <ChartFigure
      chart={withoutLevels(chart, listIn(address.hide))}
      height={Math.max(340, innerHeight - 370)}
      zoomName="roofline"
      subjects={rowSubjects(view)}
      tools={tools}
    >
      {unplaced.map(({ name, work }) => (
        <p key={name} role="note">
          {name} has no point: {work.no_point}.
        </p>
      ))}
    </ChartFigure>
  );
}

export function RooflineView(): JSX.Element {
  const view = useView();
  const { profile } = view;
  if (profile.table.length === 0) return <Missing what="kernels" command="rafter record -- PROGRAM" />;
  const timed = profile.table.filter((row) => row.seconds !== 0).length;
  const doubts = (_: string, row: Row): JSX.Element => (
    <small title={row.doubts}>
      {error(row.seconds_error) || "–"}
      {row.doubts && " *"}
    </small>
  );
  return (
    <>
      <FixFirst />
      <Roofline />
      <RowTable
        name="hot"
        title={`Hot kernels, which do not overlap${wholesOf(view)}`}
        items={profile.table}
        rows={Math.min(timed || Infinity, Math.max(12, Math.floor((innerHeight - 375) / 26)))}
        columns={[
          bar("Time", (row) => row.share),
          figure("Error", (row) => row.seconds_error, percent, doubts),
          ...verdictColumns(view),
        ]}
      />
    </>
  );
}
