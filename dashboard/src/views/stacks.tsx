// A flame graph, from host code into a GPU's functions.
import { type HierarchyRectangularNode, partition, stratify } from "d3-hierarchy";
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";

import { useView } from "../context";
import { type Caller, kernelOf, lineage } from "../data";
import { blue, cut, green, orange, place, plural, seconds } from "../format";
import { Missing, pressable } from "../parts/card";
import { Figure } from "../parts/figure";
import { noKernel } from "../selection";

type Node = HierarchyRectangularNode<Caller>;
const rowHeight = 22;

function treeOf(callers: Caller[]): Node {
  const tree = stratify<Caller>()
    .id((node) => String(node.id))
    .parentId((node) => (node.id === 0 ? undefined : String(node.parent ?? 0)))([
    { id: 0, label: "all", device: 0 },
    ...callers,
  ]);
  return partition<Caller>()(
    tree.sum((node) => node.self_seconds ?? 0).sort((one, other) => (other.value ?? 0) - (one.value ?? 0)),
  );
}

// A host frame is as wide as its own seconds and those of what it launched, which are told apart.
function timesOf(node: Node): string {
  const { id, device, seconds: known } = node.data;
  const own =
    id === 0 ? node.children?.reduce((sum, { data }) => sum + (data.device ? 0 : (data.seconds ?? 0)), 0) : known;
  const onGpu = device === 0 ? (node.value ?? 0) - (own ?? 0) : 0;
  return [own && seconds(own), onGpu > 1e-7 && `GPU ${seconds(onGpu)}`].filter(Boolean).join(", ");
}

interface FrameProps {
  node: Node;
  focus: Node;
  width: number;
  colour: string;
}

function Frame({ node, focus, width, colour }: FrameProps): JSX.Element {
  const { go } = useView();
  const { id, label, line } = node.data;
  const [first = 0, last = 0] = [node.x0, node.x1].map(
    (part) => width * Math.min(1, Math.max(0, (part - focus.x0) / (focus.x1 - focus.x0))),
  );
  // Python gives the top level of every file one name.
  const name = label === "<module>" ? place(node.data) : `${label}${line ? `:${line}` : ""}`;
  const room = Math.floor((last - first - 8) / 6.8);
  const words = `${name}  ${timesOf(node)}`;
  return (
    <g
      class="mark"
      data-frame={name}
      transform={`translate(${first},${node.depth * rowHeight})`}
      {...pressable(() => go({ ...noKernel, frame: id || undefined }))}
    >
      <title>{words}</title>
      <rect
        width={Math.max(last - first - 1, 0.5)}
        height={rowHeight - 1}
        rx={2}
        fill={colour}
        fill-opacity={0.4 + 0.15 * (label.length % 3)}
      />
      <text class="ink" x={4} y={15}>
        {last - first > 34 && (words.length <= room ? words : cut(name, room))}
      </text>
    </g>
  );
}

export function StacksView(): JSX.Element {
  const { profile, selection } = useView();
  const root = useMemo(() => treeOf(profile.callers), [profile]);
  if (!root.value) return <Missing what="call stacks" command="rafter record -- PROGRAM" />;
  const focus = root.find((node) => node.data === selection.frame && Boolean(node.value)) ?? root;
  const under = focus.descendants().filter((node) => node.value);
  // A loop, or code that is inlined where no call is made, lies in the frame of the function around it.
  const nameOf = (node: Node): string | undefined => kernelOf(profile, node.data.kernel)?.name;
  const names = new Set(under.map(nameOf));
  const chosen = lineage(profile, selection.subject?.kernel.id).find(({ name }) => names.has(name))?.name;
  const isChosen = (node: Node): boolean =>
    selection.frame ? node.data === selection.frame : !!chosen && nameOf(node) === chosen;
  const wide = under.filter((node) => node.x1 - node.x0 > (focus.x1 - focus.x0) / 700 || isChosen(node));
  const nodes = [...focus.ancestors().slice(1), ...wide];
  const colourOf = (node: Node): string =>
    isChosen(node) ? blue : node.data.id !== 0 && profile.devices[node.data.device]?.kind === "gpu" ? green : orange;
  const keys = [
    { label: "host", colour: orange },
    { label: "GPU, whose seconds add to its callers' width", colour: green },
    { label: "selected", colour: blue },
  ].filter((key) => nodes.some((node) => colourOf(node) === key.colour));
  const remarks = [
    under.length > wide.length && `${plural(under.length - wide.length, "narrow frame")} left out; zoom in to see more`,
    selection.subject && !chosen && !selection.frame && `No sample fell in ${selection.subject.name}`,
  ];
  return (
    <Figure
      title="Call stacks, by seconds with callees; choose a frame to zoom in"
      wide
      height={(nodes.reduce((most, node) => Math.max(most, node.depth), 0) + 1) * rowHeight}
      legend={[...keys, ...remarks.flatMap((label) => (label ? { label } : []))]}
      draw={(width) =>
        nodes.map((node) => <Frame key={node.data.id} {...{ node, focus, width }} colour={colourOf(node)} />)
      }
    />
  );
}
