// The phases of a run. Dragging or playing a range of time moves the points on the roofline.
import type { JSX } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";

import { useView } from "../context";
import { labelOf, type Phase } from "../data";
import { billions, count, cut, percent, seconds } from "../format";
import { Missing } from "../parts/card";
import { ChartFigure, withLayer } from "../parts/chart";
import { Lanes } from "../parts/lanes";
import { Cloud, phaseKeys } from "../parts/marks";
import { figure, Table, text } from "../parts/table";
import { ofRow } from "../selection";

function Player(): JSX.Element {
  const { profile, selection, go } = useView();
  const [isPlaying, setPlaying] = useState(false);
  const end = profile.windows.length;
  const [from, to] = selection.range ?? [0, end / 20];
  const last = Math.max(0, end - (to - from));
  const isAtEnd = from > last - end / 1e4;
  const moveTo = (start: number): void =>
    go({ from: Number(start.toFixed(6)), to: Number((start + to - from).toFixed(6)) }, true);
  useLayoutEffect(() => {
    if (!isPlaying) return;
    if (!selection.range || isAtEnd) return setPlaying(false);
    const timer = setTimeout(() => moveTo(Math.min(from + end / 100, last)), 80);
    return () => clearTimeout(timer);
  }, [isPlaying, selection]);
  const play = (): void => {
    if (!isPlaying) moveTo(isAtEnd ? 0 : from);
    setPlaying(!isPlaying);
  };
  const tools = (
    <>
      <input
        type="range"
        aria-label="Time"
        max={last}
        step={last / 100 || 1}
        value={from}
        onInput={(event) => moveTo(event.currentTarget.valueAsNumber)}
      />
      <button onClick={play}>{isPlaying ? "Pause" : "Play"}</button>
    </>
  );
  return <Lanes tools={tools} onDrag={() => setPlaying(false)} />;
}

function Phases(): JSX.Element {
  const { profile, address, go } = useView();
  const shown = address.phases === "all" ? Infinity : 2;
  const open = (event: Event): void => {
    event.stopPropagation();
    go({ phases: "all" });
  };
  const number = ({ phase, colour }: Phase): JSX.Element => (
    <>
      <i class="swatch" style={{ background: colour }} />
      {phase}
    </>
  );
  const names = ({ kernels }: Phase): string =>
    kernels.map(({ kernel, share }) => `${percent(share)} ${labelOf(profile, kernel)}`).join(", ");
  const firstNames = (phase: Phase): JSX.Element => (
    <div title={names(phase)}>
      {phase.kernels.slice(0, shown).map(({ kernel, share }) => (
        <div key={kernel}>
          {percent(share)} {cut(labelOf(profile, kernel), 30)}
        </div>
      ))}
      {phase.kernels.length > shown && <button onClick={open}>{phase.kernels.length - shown} more</button>}
    </div>
  );
  return (
    <Table<Phase>
      name="phases"
      title="Phases, with their seconds at work"
      items={profile.phases}
      onPick={(phase) => go(ofRow(phase.kernels[0]?.kernel))}
      columns={[
        text("Phase", (phase) => phase.phase, number),
        text("Kernel", names, firstNames),
        figure("Seconds", (phase) => phase.seconds, seconds),
        figure("GFLOP/s", (phase) => phase.flops_per_second, billions),
        text("Bound", (phase) => phase.bound),
        figure("Visits", (phase) => phase.visits, count),
        figure("Imbalance", (phase) => phase.imbalance, percent),
      ]}
    />
  );
}

export function TimelineView(): JSX.Element {
  const { profile, selection } = useView();
  const { windows } = profile;
  if (windows.start.length === 0) return <Missing what="timeline" command="rafter record --timeline -- PROGRAM" />;
  const placed = selection.windows.filter((index) => windows.at[index]?.length).length;
  const remark = `A dot for each thread and window: ${count(placed)} of ${count(selection.windows.length)} have a rate`;
  const legend = [...phaseKeys(profile), { label: remark }, { label: "At an edge: off the axes" }];
  return (
    <>
      <Player />
      <ChartFigure
        chart={withLayer({ ...windows.roofline, legend }, selection.subject?.work.timeline)}
        height={400}
        zoomName="timeline"
        under={(at) => <Cloud at={([x, y = 0]) => (x === undefined ? undefined : at([x, y]))} />}
      />
      <Phases />
    </>
  );
}
