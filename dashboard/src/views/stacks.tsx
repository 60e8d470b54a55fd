// A flame graph, from host code into a GPU's functions.
import { type HierarchyRectangularNode, partition, stratify } from "d3-hierarchy";
import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";

import { type Caller, lineage } from "../data";
import { cut, seconds } from "../format";
import { Figure, Legend, Missing, pressable } from "../parts/card";
import type { ViewProps } from "../selection";

const rowHeight = 22;
const colours = { host: "#e69f00", gpu: "#009e73", chosen: "#2f8fd0" };

export function StacksView({ profile, selection, select }: ViewProps): JSX.Element {
  const [focusId, setFocus] = useState(0);
  const root = useMemo(() => {
    const tree = stratify<Caller>()
      .id((node) => String(node.id))
      .parentId((node) => (node.id === 0 ? undefined : String(node.parent ?? 0)))([
      { id: 0, label: "all", device: 0 },
      ...profile.callers,
    ]);
    return partition<Caller>()(
      tree.sum((node) => node.self_seconds ?? 0).sort((one, other) => (other.value ?? 0) - (one.value ?? 0)),
    );
  }, [profile]);
  if (!root.value) return <Missing what="call stacks" command="rafter record -- PROGRAM" />;
  const focus = root.find((node) => node.data.id === focusId) ?? root;
  const span = focus.x1 - focus.x0;
  const nodes = [
    ...focus.ancestors().slice(1),
    ...focus.descendants().filter((node) => node.x1 - node.x0 > span / 700),
  ];
  const family = lineage(profile, selection.kernel).map((kernel) => kernel.id);
  const isOnGpu = (node: Caller): boolean => profile.devices[node.device]?.kind === "gpu" && node.id !== 0;
  const frame = (node: HierarchyRectangularNode<Caller>, width: number): JSX.Element => {
    const [first = 0, last = 0] = [node.x0, node.x1].map(
      (part) => width * Math.min(1, Math.max(0, (part - focus.x0) / span)),
    );
    const name = `${node.data.label}${node.data.line ? `:${node.data.line}` : ""}`;
    const pick = (): void => {
      setFocus(node.data.id);
      if (node.data.kernel) select({ kernel: node.data.kernel });
    };
    return (
      <g
        key={node.data.id}
        class="mark"
        data-frame={name}
        transform={`translate(${first},${node.depth * rowHeight})`}
        {...pressable(pick)}
      >
        <title>{`${name}: ${seconds(node.value)}`}</title>
        <rect
          width={Math.max(last - first - 1, 0.5)}
          height={rowHeight - 1}
          rx={2}
          fill={
            family.includes(node.data.kernel ?? 0) ? colours.chosen : isOnGpu(node.data) ? colours.gpu : colours.host
          }
          fill-opacity={0.4 + 0.15 * (node.data.label.length % 3)}
        />
        {last - first > 34 && (
          <text class="ink" x={4} y={15}>
            {cut(`${name}  ${seconds(node.value)}`, (last - first - 8) / 6.8)}
          </text>
        )}
      </g>
    );
  };
  const depth = nodes.reduce((most, node) => Math.max(most, node.depth), 0);
  return (
    <Figure
      title="Call stacks; choose a frame to zoom in"
      wide
      height={(depth + 1) * rowHeight}
      draw={(width) => nodes.map((node) => frame(node, width))}
    >
      <Legend
        entries={[
          [colours.host, "host"],
          [colours.gpu, "GPU; its seconds add to the width of its callers"],
          [colours.chosen, "selected"],
        ]}
      />
    </Figure>
  );
}
