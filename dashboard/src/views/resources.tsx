// Which resources go with lost scaling.
import { hierarchy, partition } from "d3-hierarchy";
import { arc } from "d3-shape";
import type { JSX } from "preact";

import type { Scaling } from "../data";
import { cut, percent, seriesColour, withParameters } from "../format";
import { Figure, Missing } from "../parts/card";
import { HeatMap } from "../parts/heat";
import { figure, Table, text } from "../parts/table";
import type { ViewProps } from "../selection";

interface Slice {
  name: string;
  colour: string;
  value?: number;
  children?: Slice[];
}

const radius = 270;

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
              class="marker"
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

export function ResourcesView({ profile, select }: ViewProps): JSX.Element {
  if (profile.scaling.length === 0)
    return (
      <Missing
        what="runs on several numbers of threads or ranks"
        command="rafter sweep --param threads=1..16 --env OMP_NUM_THREADS={threads} -- PROGRAM"
      />
    );
  const explained = profile.scaling.filter((each) => each.resources.length > 0);
  const names = [...new Set(explained.flatMap((each) => each.resources.map((resource) => resource.name)))];
  const regions = explained.map((each): Slice => ({
    name: withParameters(each.kernel, each.parameters),
    colour: "#8c8c8c",
    children: each.resources.map(({ name, significance, counters }) => {
      const colour = seriesColour(names.indexOf(name));
      const weights = counters.reduce((sum, counter) => sum + counter.weight, 0);
      return {
        name,
        colour,
        children: counters.map((counter) => ({
          name: counter.name,
          colour,
          value: (significance * counter.weight) / weights,
        })),
      };
    }),
  }));
  return (
    <>
      {explained.length > 0 && (
        <Figure
          title="Application, region, resource and counter, by significance"
          height={2 * radius}
          draw={(width) => (
            <Sunburst width={width} tree={{ name: profile.title, colour: "#8c8c8c", children: regions }} />
          )}
        />
      )}
      <div class="stack">
        {explained.length > 0 && (
          <HeatMap
            title="Significance: correlation with the loss, from 0 to 1"
            rows={names}
            columns={regions.slice(0, 5).map((region) => region.name)}
            format={(value) => value.toFixed(2)}
            value={(row, column) =>
              explained[column]?.resources.find((resource) => resource.name === names[row])?.significance
            }
            onPick={(_, column) => select({ kernel: explained[column]?.runs.at(-1)?.kernel })}
          />
        )}
        <Table<Scaling>
          title="Lost scaling"
          items={profile.scaling}
          columns={[
            text("Kernel", (each) => withParameters(each.kernel, each.parameters)),
            figure(
              "Efficiency lost",
              (each) => each.runs.at(-1)?.efficiency_loss,
              (value, each) => `${percent(value)} on ${each.runs.at(-1)?.workers ?? ""}`,
            ),
            text("Resource", (each) => each.resources[0]?.name ?? each.why_none),
          ]}
        />
      </div>
    </>
  );
}
