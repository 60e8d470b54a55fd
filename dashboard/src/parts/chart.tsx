// Draws a chart as Rafter laid it out. Only the labels are placed here, as they depend on the width.
import type { ComponentChildren, JSX } from "preact";
import { useId } from "preact/hooks";

import type { Axis, Chart, Layer, Point } from "../data";
import { terms } from "../terms";
import { Figure, letterWidth, pathOf } from "./figure";
import { type Box, Labels } from "./labels";
import { labelsOf, Marks, type Placing, type Subjects } from "./marks";
import { useZoom } from "./zoom";

// Those whose labels have room on an axis of so many pixels.
export const ticksOf = (axis: Axis, length: number, isUpright = false): Axis["ticks"] =>
  axis.ticks.filter((tick) => tick.room * length >= (isUpright ? 24 : 44));

// The layer's series take the place of those with the same subjects, and its roofs that of all.
export function withLayer(chart: Chart, layer: Layer | undefined): Chart {
  if (!layer) return chart;
  const others = chart.series.filter((each) => !layer.series.some(({ subject }) => subject === each.subject));
  return { ...chart, ...layer, series: [...others, ...layer.series] };
}

function Axes({ chart: { x, y }, box, at }: { chart: Chart; box: Box; at: Placing }): JSX.Element {
  const [left, top, right, bottom] = box;
  const [start, end] = [at([0, 0]), at([1, 1])];
  const help = ({ title }: Axis): JSX.Element => <title>{terms[title.split(" ")[0] ?? ""] ?? title}</title>;
  return (
    <g class="axes">
      {ticksOf(x, end[0] - start[0])
        .map((tick) => [tick.text, at([tick.at, 0])[0]] as const)
        .filter(([, pixel]) => pixel >= left && pixel <= right)
        .map(([text, pixel]) => (
          <g key={text} class="x" transform={`translate(${pixel},0)`}>
            <line class="grid" y1={top} y2={bottom} />
            <text y={bottom + 15} text-anchor="middle">
              {text}
            </text>
          </g>
        ))}
      {ticksOf(y, start[1] - end[1], true)
        .map((tick) => [tick.text, at([0, tick.at])[1]] as const)
        .filter(([, pixel]) => pixel >= top && pixel <= bottom)
        .map(([text, pixel]) => (
          <g key={text} class="y" transform={`translate(0,${pixel})`}>
            <line class="grid" x1={left} x2={right} />
            <text x={left - 6} y={4} text-anchor="end">
              {text}
            </text>
          </g>
        ))}
      <path class="frame" d={`M${left},${top}V${bottom}H${right}`} />
      <text x={(left + right) / 2} y={bottom + 32} text-anchor="middle">
        {x.title}
        {help(x)}
      </text>
      <text transform={`translate(12,${(top + bottom) / 2}) rotate(-90)`} text-anchor="middle">
        {y.title}
        {help(y)}
      </text>
    </g>
  );
}

function Band({ band, box, at }: { band: Chart["bands"][number]; box: Box; at: Placing }): JSX.Element {
  const [[from], [to], [, top, , bottom]] = [at([band.from, 0]), at([band.to, 0]), box];
  return from === to ? (
    <g data-rule={band.label}>
      <path class="leader dashed" d={`M${from},${top}V${bottom}`} />
      <text class="label" transform={`translate(${from - 4},${bottom - 4}) rotate(-90)`}>
        {band.label}
      </text>
    </g>
  ) : (
    <g data-band={band.label}>
      <rect
        x={from}
        y={top}
        width={to - from}
        height={bottom - top}
        style={{ fill: band.colour }}
        fill-opacity={0.13}
      />
      <text x={(from + to) / 2} y={top + 12} text-anchor="middle">
        {to - from > letterWidth * band.label.length && band.label}
      </text>
      <title>{band.label}</title>
    </g>
  );
}

// A label starts where its roof enters the box, and moves along it past those of near neighbours. The third of three
// goes under its roof.
function roofsOf(chart: Chart, [left, , right, bottom]: Box, at: Placing): [JSX.Element[], Box[]] {
  const written: { angle: number; height: number; end: number; hasMoved: boolean }[] = [];
  const taken: Box[] = [];
  const elements = chart.roofs.map((roof, index) => {
    const [from, to] = [at(roof.from), at(roof.to)];
    const isLevel = from[1] === to[1];
    const angle = isLevel ? 0 : Math.atan2(to[1] - from[1], to[0] - from[0]);
    const hidden = isLevel ? 0 : Math.max(0, (left - from[0]) / Math.cos(angle), (bottom - from[1]) / Math.sin(angle));
    const start: Point = [Math.min(from[0], right) + hidden * Math.cos(angle), from[1] + hidden * Math.sin(angle)];
    const height = start[1] * Math.cos(angle) - start[0] * Math.sin(angle);
    const near = written.filter((other) => Math.abs(other.angle - angle) < 0.1 && Math.abs(other.height - height) < 13);
    const isUnder = !isLevel && near.some((other) => other.hasMoved);
    const along = Math.max(isLevel ? 4 : 14, ...(isUnder ? [] : near.map((other) => other.end)));
    const end = along + letterWidth * roof.label.length + 10;
    written.push({ angle, height, end, hasMoved: near.length > 0 && !isUnder });
    if (isLevel) taken.push([start[0] - end, start[1] - 14, start[0] - along, start[1]]);
    return (
      <g key={index} data-roof={roof.label}>
        <path class={roof.dashed ? "curve dashed" : "curve"} style={{ stroke: roof.colour }} d={pathOf([from, to])} />
        <text
          class="label"
          style={{ fill: roof.colour }}
          transform={`translate(${start.join()}) rotate(${(angle * 180) / Math.PI})`}
          x={isLevel ? -along : along}
          y={isUnder ? 12 : -4}
          text-anchor={isLevel ? "end" : "start"}
        >
          {roof.label}
        </text>
      </g>
    );
  });
  return [elements, taken];
}

interface Props {
  chart: Chart;
  height?: number;
  zoomName?: string;
  subjects?: Subjects;
  under?: (at: Placing) => ComponentChildren;
  tools?: ComponentChildren;
  children?: ComponentChildren;
}

function Plot({ chart, box, zoomName, subjects, under }: Props & { box: Box }): JSX.Element {
  const [left, top, right, bottom] = box;
  const [transform, gestures] = useZoom(zoomName, box);
  const clip = useId();
  const at: Placing = ([x, y]) => transform.apply([left + x * (right - left), bottom - y * (bottom - top)]);
  const [roofs, taken] = roofsOf(chart, box, at);
  // A marker at the edge shows whole.
  const area = { x: left - 6, y: top - 6, width: right - left + 12, height: bottom - top + 12 };
  return (
    <>
      <clipPath id={clip}>
        <rect {...area} />
      </clipPath>
      <Axes {...{ chart, box, at }} />
      <g clip-path={`url(#${clip})`} {...gestures}>
        <rect {...area} fill="none" pointer-events="all" />
        {chart.bands.map((band, index) => (
          <Band key={index} {...{ band, box, at }} />
        ))}
        {roofs}
        {under?.(at)}
        {chart.series.map((series, index) => (
          <Marks key={series.subject ?? -index} {...{ series, at, subjects }} />
        ))}
        <Labels labels={labelsOf(chart.series, at, subjects)} area={box} taken={taken} />
      </g>
    </>
  );
}

export function ChartFigure({ height = 320, tools, children, ...plot }: Props): JSX.Element {
  const draw = (width: number): JSX.Element => <Plot {...plot} box={[58, 10, width - 16, height - 38]} />;
  return <Figure title={plot.chart.title} legend={plot.chart.legend} {...{ height, tools, children, draw }} />;
}
