// The series of a chart, and clouds of time windows.
import type { JSX } from "preact";

import { useView } from "../context";
import type { Key, Point, Profile, Series } from "../data";
import { pressable } from "./card";
import { Marker, pathOf } from "./figure";
import type { Label } from "./labels";

export type Placing = (parts: Point) => Point;

// How the series that stand for something answer to the selection.
export interface Subjects {
  isLit: (subject: number) => boolean;
  pick: (subject: number) => void;
}

function Arrow({ from, to }: { from: Point; to: Point }): JSX.Element | null {
  const [dx, dy] = [to[0] - from[0], to[1] - from[1]];
  const turn = `translate(${to.join()}) rotate(${(Math.atan2(dy, dx) * 180) / Math.PI})`;
  return Math.hypot(dx, dy) < 12 ? null : <path class="solid" transform={turn} d="M-5,0l-8,3.5v-7z" />;
}

export function Marks({ series, at, subjects }: { series: Series; at: Placing; subjects?: Subjects }): JSX.Element {
  const { label, link, subject, spots } = series;
  const points = spots.map((spot) => at(spot.at));
  const answers = subject !== undefined &&
    subjects && {
      class: subjects.isLit(subject) ? "mark" : "mark dim",
      ...pressable(() => subjects.pick(subject)),
    };
  return (
    <g data-subject={subject} data-series={label} {...answers}>
      {(link === "tie" || link === "arrows") && <path class="leader" d={pathOf(points)} />}
      {(link === "curve" || link === "dashes") && (
        <path
          class={link === "curve" ? "curve" : "curve dashed"}
          style={{ stroke: spots[0]?.colour }}
          d={pathOf(points)}
        />
      )}
      {link === "arrows" &&
        points.slice(1).map((to, index) => <Arrow key={index} from={points[index] ?? to} to={to} />)}
      {spots.map(
        (spot, index) =>
          spot.radius > 0 && (
            <Marker key={index} {...spot} at={at(spot.at)}>
              <title>{[label, spot.detail].filter(Boolean).join(": ")}</title>
            </Marker>
          ),
      )}
    </g>
  );
}

export const labelsOf = (all: Series[], at: Placing, subjects?: Subjects): Label[] =>
  all.flatMap(({ label, subject, spots }) =>
    label && (subject === undefined || (subjects?.isLit(subject) ?? true))
      ? {
          text: label,
          anchors: spots
            .slice(-5)
            .map((spot) => at(spot.at))
            .reverse(),
        }
      : [],
  );

export const phaseKeys = ({ phases }: Profile): Key[] =>
  phases.map(({ phase, colour }) => ({ label: `phase ${phase}`, colour }));

// The selected windows, as one path for each phase with at most one dot on every other pixel.
export function Cloud({ at }: { at: (parts: number[]) => Point | undefined }): JSX.Element {
  const { profile, selection } = useView();
  const taken = new Set<number>();
  const paths = new Map<number | undefined, string>();
  for (const index of selection.windows) {
    const point = at(profile.windows.at[index] ?? []);
    const cell = point && ((point[0] >> 1) << 16) + (point[1] >> 1);
    if (!point || cell === undefined || taken.has(cell)) continue;
    taken.add(cell);
    const phase = profile.windows.phase[index];
    paths.set(phase, `${paths.get(phase) ?? ""}M${point[0] | 0},${point[1] | 0}h0.01`);
  }
  return (
    <g>
      {profile.phases.map(({ phase, colour }) => (
        <path key={phase} class="cloud" stroke={colour} d={paths.get(phase)} />
      ))}
    </g>
  );
}
