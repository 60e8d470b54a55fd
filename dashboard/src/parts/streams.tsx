// A GPU's streams over time, under a lane of the gaps in its computing.
import type { JSX } from "preact";

import { useView } from "../context";
import { type Gpu, kernelOf, labelOf, type Lane } from "../data";
import { blue, green, grey, orange, place, seconds } from "../format";
import { ofRow } from "../selection";
import { Figure } from "./figure";
import { useZoom } from "./zoom";

const [left, laneHeight, mostLanes] = [76, 24, 16];
const colours: Partial<Record<string, string>> = {
  communicating: green,
  copying: "#56b4e9",
  launch: orange,
  host: "#d55e00",
  sync: "#cc79a7",
  other: grey,
};

interface Block {
  from: number;
  to: number;
  subject: number;
  microseconds: number;
}

// Those in sight, in pixels. Stretches that share a pixel are one block, which the longest of them names.
function blocksOf(lane: Lane, x: (microseconds: number) => number, right: number): Block[] {
  const blocks: Block[] = [];
  const order = lane.start.map((start, at) => [start, lane.end[at] ?? start, lane.subject[at] ?? -1] as const);
  for (const [start, end, subject] of order.sort((one, other) => one[0] - other[0])) {
    const block = { from: Math.max(x(start), left), to: Math.min(x(end), right), subject, microseconds: end - start };
    const last = blocks.at(-1);
    if (block.to < block.from) continue;
    if (!last || block.to - last.from > 1.5) blocks.push(block);
    else Object.assign(last, block.microseconds > last.microseconds ? block : {}, { from: last.from, to: block.to });
  }
  return blocks;
}

function Drawing({ gpu, lanes, width }: { gpu: Gpu; lanes: Lane[]; width: number }): JSX.Element {
  const { profile, selection, go } = useView();
  const [right, bottom] = [width - 30, laneHeight * (lanes.length + 1)];
  const [zoom, gestures] = useZoom("streams", [left, 0, right, bottom], 1e4);
  const all = [...gpu.gaps, ...lanes];
  const first = Math.min(...all.map((lane) => Math.min(...lane.start)));
  const length = Math.max(...all.map((lane) => Math.max(...lane.end))) - first || 1;
  const x = (time: number): number => zoom.applyX(left + ((right - left) * (time - first)) / length);
  const timeAt = (pixel: number): number => (1e-6 * length * (zoom.invertX(pixel) - left)) / (right - left);
  const chosen = selection.subject?.kernel;
  const lit = chosen && new Set([chosen.id, ...(chosen.launched ?? []).map((each) => each.kernel)]);
  const rectangle = ({ from, to }: Block, lane: number): JSX.IntrinsicElements["rect"] => ({
    x: from,
    width: Math.max(to - from, 0.4),
    y: lane * laneHeight + 2,
    height: laneHeight - 4,
  });
  const gap = (cause: string, block: Block): JSX.Element => {
    const where = gpu.idle_places[block.subject];
    return (
      <rect key={`${cause} ${block.from}`} data-gap={cause} {...rectangle(block, 0)} fill={colours[cause]}>
        <title>
          {[cause, seconds(1e-6 * block.microseconds), where?.name, where && place(where)].join(" ").trim()}
        </title>
      </rect>
    );
  };
  const launch = (lane: number, block: Block): JSX.Element => (
    <rect
      key={`${lane} ${block.from}`}
      data-kernel={block.subject}
      {...rectangle(block, lane + 1)}
      fill={blue}
      opacity={lit?.has(block.subject) === false ? 0.25 : block.subject % 2 ? 1 : 0.8}
      onClick={() => go(ofRow(kernelOf(profile, block.subject)?.id))}
    >
      <title>{`${labelOf(profile, block.subject)} ${seconds(1e-6 * block.microseconds)}`}</title>
    </rect>
  );
  return (
    <>
      {["Gaps", ...lanes.map((lane) => lane.name)].map((name, lane) => (
        <text key={name} x={left - 6} y={(lane + 0.5) * laneHeight + 4} text-anchor="end">
          {name}
        </text>
      ))}
      <g {...gestures}>
        <rect x={left} width={right - left} height={bottom} fill="transparent" />
        {gpu.gaps.flatMap((lane) => blocksOf(lane, x, right).map((block) => gap(lane.name, block)))}
        {lanes.flatMap((lane, index) => blocksOf(lane, x, right).map((block) => launch(index, block)))}
      </g>
      {[0, 0.25, 0.5, 0.75, 1].map((part) => (
        <text key={part} x={left + part * (right - left)} y={bottom + 14} text-anchor="middle">
          {part === 0 ? seconds(timeAt(left)) : `+${seconds(timeAt(left + part * (right - left)) - timeAt(left))}`}
        </text>
      ))}
    </>
  );
}

export function Streams({ gpu, tools }: { gpu: Gpu; tools: JSX.Element }): JSX.Element {
  const lanes = gpu.streams.toSorted((one, other) => other.start.length - one.start.length).slice(0, mostLanes);
  const causes = gpu.gaps.map(({ name }) => ({ label: name, colour: colours[name] }));
  return (
    <Figure
      title={`Streams over time${lanes.length < gpu.streams.length ? `: the busiest ${mostLanes}` : ""}`}
      wide
      tools={tools}
      height={laneHeight * (lanes.length + 1) + 20}
      legend={[{ label: "kernels", colour: blue }, ...causes, { label: "Scroll to zoom" }]}
      draw={(width) => <Drawing {...{ gpu, lanes, width }} />}
    />
  );
}
