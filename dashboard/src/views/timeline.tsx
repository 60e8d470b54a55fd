// A lane for each thread, coloured by phase. Brushing or playing moves the points on the roofline.
import { brushX } from "d3-brush";
import { scaleLinear } from "d3-scale";
import { select as selectNode } from "d3-selection";
import type { JSX } from "preact";
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";

import { labelOf, lineage, type Phase } from "../data";
import { billions, count, cut, percent, seconds, seriesColour } from "../format";
import { tickText } from "../parts/axes";
import { Figure, Missing, pressable } from "../parts/card";
import { Roofline } from "../parts/kernels";
import { figure, Table, text } from "../parts/table";
import type { ViewProps } from "../selection";

const left = 76;

function Lanes({
  profile,
  selection,
  select,
  width,
  laneHeight,
  threads,
  end,
}: ViewProps & { width: number; laneHeight: number; threads: number[]; end: number }): JSX.Element {
  const { windows } = profile;
  const x = scaleLinear([0, end], [left, width - 14]);
  const bottom = threads.length * laneHeight;
  // Each pixel of a lane shows the first window that reaches it.
  const paths = useMemo(() => {
    const family = new Set(
      profile.kernels
        .filter((kernel) => lineage(profile, kernel.id).some(({ id }) => id === selection.kernel))
        .concat(lineage(profile, selection.kernel))
        .map(({ id }) => id),
    );
    const byStyle = new Map<number, string>();
    const lanes = new Map(threads.map((thread, lane) => [thread, { top: lane * laneHeight, drawn: 0 }]));
    windows.start.forEach((start, at) => {
      const lane = lanes.get(windows.thread[at] ?? 0);
      const last = Math.round(x(windows.end[at] ?? 0));
      if (!lane || last <= lane.drawn) return;
      const first = Math.max(lane.drawn, Math.round(x(start)));
      lane.drawn = last;
      const isDim = (windows.busy[at] ?? 0) < 0.25 || (family.size > 0 && !family.has(windows.kernel[at] ?? 0));
      const style = (isDim ? -1 : 1) * (windows.phase[at] ?? 1);
      byStyle.set(style, `${byStyle.get(style) ?? ""}M${first},${lane.top}H${last}v${laneHeight - 2}H${first}z`);
    });
    return [...byStyle];
  }, [profile, width, selection.kernel]);
  const area = useRef<SVGGElement>(null);
  useLayoutEffect(() => {
    if (!area.current) return;
    const brush = brushX()
      .extent([
        [left, 0],
        [width - 14, bottom],
      ])
      .on("end", (event: { sourceEvent?: Event; selection: [number, number] | null }) => {
        const [from, to] = event.selection?.map((pixel) => Number(x.invert(pixel).toPrecision(5))) ?? [];
        if (event.sourceEvent) select({ from, to });
      });
    selectNode(area.current)
      .call(brush)
      .call(
        brush.move,
        selection.from === undefined ? null : [x(selection.from), x(Math.min(selection.to ?? end, end))],
      );
  }, [width, selection.from, selection.to]);
  return (
    <>
      {paths.map(([style, path]) => (
        <path
          key={style}
          data-phase={Math.abs(style)}
          class={style < 0 ? "dim" : ""}
          fill={seriesColour(Math.abs(style) - 1)}
          d={path}
        />
      ))}
      {laneHeight >= 12 &&
        threads.map((thread, lane) => (
          <text
            key={thread}
            class={thread === selection.thread ? "mark strong" : "mark"}
            x={left - 8}
            y={(lane + 0.5) * laneHeight + 3}
            text-anchor="end"
            {...pressable(() => select({ thread: thread === selection.thread ? undefined : thread }))}
          >
            Thread {thread}
          </text>
        ))}
      {x.ticks(10).map((tick) => (
        <text key={tick} x={x(tick)} y={bottom + 15} text-anchor="middle">
          {tickText(tick)} s
        </text>
      ))}
      <g ref={area} class="brush" />
    </>
  );
}

export function TimelineView(props: ViewProps): JSX.Element {
  const { profile, selection, select } = props;
  const [isPlaying, setPlaying] = useState(false);
  const [threads, end] = useMemo(
    () => [[...new Set(profile.windows.thread)], profile.windows.end.reduce((one, other) => Math.max(one, other), 0)],
    [profile],
  );
  const span = selection.from === undefined ? end / 20 : (selection.to ?? end) - selection.from;
  const moveTo = (from: number): void =>
    select({ from: Number(from.toPrecision(5)), to: Number((from + span).toPrecision(5)) }, true);
  useEffect(() => {
    if (!isPlaying) return;
    const next = (selection.from ?? 0) + end / 100;
    const timer = setTimeout(() => (next < end ? moveTo(next) : setPlaying(false)), 80);
    return () => clearTimeout(timer);
  }, [isPlaying, selection.from]);
  if (threads.length === 0) return <Missing what="timeline" command="rafter record --timeline -- PROGRAM" />;
  const laneHeight = Math.max(4, Math.min(28, Math.floor(260 / threads.length)));
  const play = (): void => {
    if (!isPlaying && (selection.from ?? end) + end / 100 >= end) moveTo(0);
    setPlaying(!isPlaying);
  };
  const tools = [
    <input
      key="time"
      type="range"
      aria-label="Time"
      min={0}
      max={end}
      step={end / 100}
      value={selection.from ?? 0}
      onInput={(event) => moveTo(event.currentTarget.valueAsNumber)}
    />,
    <button key="play" onClick={play}>
      {isPlaying ? "Pause" : "Play"}
    </button>,
  ];
  return (
    <>
      <Figure
        title="Threads by phase; drag to choose a time. Waiting is pale"
        wide
        height={threads.length * laneHeight + 20}
        tools={tools}
        draw={(width) => <Lanes {...props} {...{ width, laneHeight, threads, end }} />}
      />
      <Roofline {...props} height={440} onlyWindows />
      <Table<Phase>
        title="Phases"
        items={profile.phases}
        onPick={(phase) => select({ kernel: phase.kernels[0]?.kernel })}
        columns={[
          text(
            "Phase",
            (phase) => phase.phase,
            (phase) => (
              <span class="legend">
                <i style={{ background: seriesColour(phase.phase - 1) }} />
                {phase.phase}
              </span>
            ),
          ),
          text(
            "Kernel",
            (phase) => phase.kernels.map(({ kernel }) => labelOf(profile, kernel)).join(", "),
            (phase) =>
              phase.kernels.slice(0, 2).map(({ kernel, share }) => (
                <div key={kernel}>
                  {percent(share)} {cut(labelOf(profile, kernel), 22)}
                </div>
              )),
          ),
          figure("Seconds", (phase) => phase.seconds, seconds),
          figure("GFLOP/s", (phase) => phase.flops_per_second, billions),
          text("Bound", (phase) => phase.bound),
          figure("Visits", (phase) => phase.visits, count),
          figure("Imbalance", (phase) => phase.imbalance, percent),
        ]}
      />
    </>
  );
}
