// Which resources go with lost scaling.
import { hierarchy, partition } from "d3-hierarchy";
import { arc } from "d3-shape";
import type { JSX } from "preact";

import { useView } from "../context";
import type { Scaling } from "../data";
import { blue, count, cut, factor, green, grey, orange, percent } from "../format";
import { Missing } from "../parts/card";
import { Figure } from "../parts/figure";
import { HeatMap } from "../parts/heat";
import { figure, Table, text } from "../parts/table";
import { ofWhole } from "../selection";

interface Slice {
  name: string;
  colour: string;
  value?: number;
  children?: Slice[];
}

const radius = 270;
const colours = [blue, orange, green, "#cc79a7", "#d55e00", "#8866cc", "#999933"];

function Sunburst({ tree, width }: { tree: Slice; width: number }): JSX.Element {
  const root = partition<Slice>().size([2 * Math.PI, Math.min(radius, width / 2)])(
    hierarchy(tree).sum((slice) => slice.value ?? 0),
  );
  const rings = [0, 0.16, 0.4, 0.64, 1].map((part) => part * Math.min(radius, width / 2));
  return (
    <g transform={`translate(${width / 2},${radius})`}>
      {root.descendants().map((node, index) => {
        const [inner = 0, outer = 0] = rings.slice(node.depth);
        const degrees = ((node.x0 + node.x1) * 90) / Math.PI;
        const isWhole = node.x1 - node.x0 > 6;
        const turn = isWhole
          ? `translate(0,${node.depth === 0 ? 0 : -(inner + outer) / 2})`
          : `rotate(${degrees - 90}) translate(${(inner + outer) / 2},0) rotate(${degrees > 180 ? 180 : 0})`;
        return (
          <g key={index} data-slice={node.data.name}>
            <path
              style={{ stroke: "var(--card)" }}
              fill={node.data.colour}
              fill-opacity={node.depth === 2 ? 0.7 : 0.35}
              d={arc()({ startAngle: node.x0, endAngle: node.x1, innerRadius: inner, outerRadius: outer }) ?? ""}
            >
              <title>{node.data.name}</title>
            </path>
            {(node.x1 - node.x0) * outer > 18 && (
              <text class="ink" transform={turn} y={4} text-anchor="middle">
                {cut(node.data.name, isWhole && node.depth > 0 ? 20 : (outer - inner) / (node.depth === 0 ? 3.2 : 6.4))}
              </text>
            )}
          </g>
        );
      })}
    </g>
  );
}

function sliceOf({ label, resources }: Scaling, names: string[]): Slice {
  const children = resources.map(({ name, significance, counters }): Slice => {
    const colour = colours[names.indexOf(name) % colours.length] ?? grey;
    const weights = counters.reduce((sum, counter) => sum + counter.weight, 0);
    const parts = counters.map((each) => ({ name: each.name, colour, value: (significance * each.weight) / weights }));
    return { name, colour, children: parts };
  });
  return { name: label, colour: grey, children };
}

export function ResourcesView(): JSX.Element {
  const { profile, selection, go } = useView();
  const command = "rafter sweep --param threads=1..16 --env OMP_NUM_THREADS={threads} -- PROGRAM";
  if (profile.scaling.length === 0)
    return <Missing what="runs on several numbers of threads or ranks" command={command} />;
  const explained = profile.scaling.filter((each) => each.resources.length > 0);
  const names = [...new Set(explained.flatMap((each) => each.resources.map((resource) => resource.name)))];
  const tree = { name: profile.title, colour: grey, children: explained.map((each) => sliceOf(each, names)) };
  const pick = (scaling: Scaling | undefined): void =>
    scaling?.runs.slice(-1).forEach((run) => go(ofWhole(run.kernel)));
  const cell = (row: number, column: number): { figure: number } | undefined => {
    const found = explained[column]?.resources.find((resource) => resource.name === names[row]);
    return found && { figure: found.significance };
  };
  return (
    <>
      {explained.length > 0 && (
        <Figure
          title="Application, region, resource and counter, by significance"
          height={2 * radius}
          draw={(width) => <Sunburst width={width} tree={tree} />}
        />
      )}
      <div class={explained.length > 0 ? "stack" : "stack wide"}>
        {explained.length > 0 && (
          <HeatMap
            title="Significance: correlation with the loss, from 0 to 1"
            rows={names}
            columns={explained.map((each) => each.label)}
            format={factor}
            cell={cell}
            onPick={(_, column) => pick(explained[column])}
          />
        )}
        <Table<Scaling>
          name="scaling"
          title="Lost scaling"
          items={profile.scaling}
          isChosen={({ runs }) => runs.some((run) => selection.subject?.members.has(run.kernel))}
          onPick={pick}
          columns={[
            text("Kernel", (each) => each.label),
            figure("Workers", (each) => each.runs.at(-1)?.workers, count),
            figure("Efficiency lost", (each) => each.runs.at(-1)?.efficiency_loss, percent),
            text("Resource", (each) => each.resources[0]?.name ?? each.why_none),
          ]}
        />
      </div>
    </>
  );
}
