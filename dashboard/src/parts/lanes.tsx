// A lane for each thread, coloured by phase, over which a range of time can be dragged.
import { brushX, type D3BrushEvent } from "d3-brush";
import { select } from "d3-selection";
import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";

import { useView } from "../context";
import { seconds } from "../format";
import { Choice, pressable } from "./card";
import { ticksOf } from "./chart";
import { Figure } from "./figure";
import { phaseKeys } from "./marks";

const left = 70;

interface Layout {
  right: number;
  laneHeight: number;
  threads: number[];
}

// Each pixel of a lane shows the first window that reaches it.
function Stripes({ right, laneHeight, threads }: Layout): JSX.Element {
  const { profile, selection } = useView();
  const { windows } = profile;
  const members = selection.subject?.members;
  const paths = useMemo(() => {
    const x = (time = 0): number => Math.round(left + ((right - left) * time) / windows.length);
    const byStyle = new Map<number, string>();
    const lanes = new Map(threads.map((thread, lane) => [thread, { top: lane * laneHeight, drawn: 0 }]));
    windows.start.forEach((start, at) => {
      const lane = lanes.get(windows.thread[at] ?? 0);
      const last = x(windows.end[at]);
      if (!lane || last <= lane.drawn) return;
      const first = Math.max(lane.drawn, x(start));
      lane.drawn = last;
      const isLit = windows.working[at] && (!members || windows.kernels[at]?.some((id) => members.has(id)));
      const style = (isLit ? 1 : -1) * (windows.phase[at] ?? 1);
      byStyle.set(style, `${byStyle.get(style) ?? ""}M${first},${lane.top}H${last}v${laneHeight - 2}H${first}z`);
    });
    return [...byStyle];
  }, [profile, right, selection.subject?.work]);
  const colourOf = (style: number): string | undefined =>
    profile.phases.find(({ phase }) => phase === Math.abs(style))?.colour;
  return (
    <g>
      {paths.map(([style, path]) => (
        <path key={style} class={style < 0 ? "dim" : ""} fill={colourOf(style)} d={path} />
      ))}
    </g>
  );
}

function Brush({ right, bottom, onDrag }: { right: number; bottom: number; onDrag: () => void }): JSX.Element {
  const { profile, selection, go } = useView();
  const area = useRef<SVGGElement>(null);
  const isDragged = useRef(false);
  const scale = (right - left) / profile.windows.length;
  useLayoutEffect(() => {
    if (!area.current || isDragged.current) return;
    const brush = brushX()
      .extent([
        [left, 0],
        [right, bottom],
      ])
      .on("start", (event: D3BrushEvent<unknown>) => {
        isDragged.current = Boolean(event.sourceEvent);
        if (event.sourceEvent) onDrag();
      })
      .on("end", (event: D3BrushEvent<unknown>) => {
        isDragged.current = false;
        const [from, to] = event.selection?.map((pixel) => Number(((Number(pixel) - left) / scale).toFixed(6))) ?? [];
        if (event.sourceEvent) go({ from, to });
      });
    const pixels = selection.range?.map((time) => Math.min(left + scale * time, right)) as [number, number] | undefined;
    select(area.current)
      .call(brush)
      .call(brush.move, pixels ?? null);
  }, [right, selection.range]);
  return <g ref={area} class="brush" />;
}

export function Lanes({ tools, onDrag }: { tools: ComponentChildren; onDrag: () => void }): JSX.Element {
  const { profile, selection, go } = useView();
  const { windows } = profile;
  const threads = useMemo(() => [...new Set(windows.thread)], [profile]);
  const laneHeight = Math.max(4, Math.min(28, Math.floor(260 / threads.length)));
  const bottom = threads.length * laneHeight;
  const name = (thread: number, lane: number): JSX.Element => (
    <text
      key={thread}
      class={thread === selection.thread ? "mark strong" : "mark"}
      x={left - 6}
      y={(lane + 0.5) * laneHeight + 3}
      text-anchor="end"
      {...pressable(() => go({ thread: thread === selection.thread ? undefined : thread }))}
    >
      Thread {thread}
    </text>
  );
  const draw = (width: number, right = width - 20): JSX.Element => (
    <>
      <Stripes {...{ right, laneHeight, threads }} />
      {threads.map((thread, lane) => lane % Math.ceil(13 / laneHeight) === 0 && name(thread, lane))}
      {ticksOf(windows.axis, right - left).map((tick) => (
        <text key={tick.text} x={left + tick.at * (right - left)} y={bottom + 14} text-anchor="middle">
          {tick.text} s
        </text>
      ))}
      <Brush {...{ right, bottom, onDrag }} />
    </>
  );
  const choice = (
    <Choice
      label="Thread"
      value={selection.thread ?? -1}
      options={[-1, ...threads].map((thread) => [thread, thread < 0 ? "All threads" : `Thread ${thread}`])}
      onChange={(thread) => go({ thread: thread < 0 ? undefined : thread })}
    />
  );
  return (
    <Figure
      title={`Threads by phase, over the ${seconds(windows.length)} in which the program was counted`}
      wide
      height={bottom + 20}
      tools={[choice, tools]}
      legend={[...phaseKeys(profile), { label: "Pale: waiting, or not selected" }, { label: "Drag to choose a time" }]}
      draw={draw}
    />
  );
}
