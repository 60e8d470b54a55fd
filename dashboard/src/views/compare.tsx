// Several profiles: arrows on the roofline, and the factors of each speed-up.
import type { JSX } from "preact";
import { useState } from "preact/hooks";

import { type Level, levels, lineage, type Match, type Page, type Side } from "../data";
import { billions, cut, plain, seconds, seriesColour } from "../format";
import { Labels, pathOf, type Point, type Scale } from "../parts/axes";
import { Card, Choice, Figure, Legend, Missing, pressable } from "../parts/card";
import { highestIntensity, RooflineChart, RoofLines } from "../parts/roofline";
import { figure, Table, text } from "../parts/table";
import type { ViewProps } from "../selection";

const factors = { Work: "work", Units: "units", Clock: "clock", IPC: "ipc", Lanes: "lanes" };
const factor = (value: number | undefined): string => value?.toFixed(2) ?? "–";

interface Matches {
  kernels: Match[];
  chosen?: Match;
  pick: (match: Match) => void;
}

const isDrawnAt =
  (level: Level) =>
  (side: Side | null): side is Side =>
    Boolean(side?.flops_per_second && side.intensity[level]);

function Moves({
  kernels: drawn,
  chosen,
  pick,
  level,
  x,
  y,
}: Matches & { level: Level; x: Scale; y: Scale }): JSX.Element {
  const isDrawn = isDrawnAt(level);
  const at = (side: Side): Point => [
    x(Math.min(side.intensity[level] ?? 0, highestIntensity)),
    y((side.flops_per_second ?? 0) / 1e9),
  ];
  return (
    <>
      <marker id="arrow" viewBox="0 0 10 10" refX={16} refY={5} markerWidth={8} markerHeight={8} orient="auto">
        <path class="solid" d="M0,1L10,5L0,9z" />
      </marker>
      {drawn.map((match) => (
        <g
          key={match.name}
          class={chosen && match !== chosen ? "mark dim" : "mark"}
          data-match={match.name}
          {...pressable(() => pick(match))}
        >
          <title>{match.name}</title>
          {match.profiles.filter(isDrawn).length > 1 && (
            <path class="leader" marker-end="url(#arrow)" d={pathOf(match.profiles.filter(isDrawn).map(at))} />
          )}
          {match.profiles.map(
            (side, index) =>
              isDrawn(side) && (
                <circle key={index} cx={at(side)[0]} cy={at(side)[1]} r={4.5} fill={seriesColour(index)} />
              ),
          )}
        </g>
      ))}
      <Labels
        x={x}
        y={y}
        labels={drawn.map((match) => ({
          text: cut(match.name, 28),
          anchors: match.profiles.filter(isDrawn).map(at),
        }))}
      />
    </>
  );
}

function Arrows({ page, kernels, chosen, pick }: Matches & { page: Page }): JSX.Element {
  const [level, setLevel] = useState<Level>("L1");
  const isDrawn = isDrawnAt(level);
  const drawn = kernels.filter((match) => match.profiles.some(isDrawn)).slice(0, 8);
  const sides = drawn.flatMap((match) => match.profiles.filter(isDrawn));
  const roofs = page.profiles.map(
    (each, index) =>
      each.kernels[(drawn.find((match) => match.profiles[index])?.profiles[index]?.kernel ?? 0) - 1]?.roofs ??
      each.total.roofs,
  );
  const draw = (width: number): JSX.Element => (
    <RooflineChart
      width={width}
      height={430}
      roofs={roofs}
      xTitle={`FLOP/byte at ${level}`}
      intensities={sides.map((side) => side.intensity[level])}
      rates={sides.map((side) => side.flops_per_second)}
    >
      {(x, y) => (
        <>
          {roofs.map((each, index) => (
            <RoofLines
              key={index}
              roofs={each && { ...each, mix: undefined }}
              shown={[level]}
              x={x}
              y={y}
              colour={seriesColour(index)}
            />
          ))}
          <Moves {...{ chosen, pick, level, x, y }} kernels={drawn} />
        </>
      )}
    </RooflineChart>
  );
  return (
    <Figure
      title="From one profile to the next"
      height={430}
      draw={draw}
      tools={
        <Choice
          label="Level"
          value={level}
          onChange={setLevel}
          options={levels
            .filter((each) => kernels.some((match) => match.profiles.some((side) => side?.intensity[each])))
            .map((each) => [each, each])}
        />
      }
    >
      <Legend entries={page.profiles.map((each, index) => [seriesColour(index), each.name])} />
    </Figure>
  );
}

export function CompareView({ page, profile, selection, select }: ViewProps): JSX.Element {
  const [later, setLater] = useState(1);
  if (!page.comparison)
    return <Missing what="other profile to compare with" command="rafter view OLD.rafter NEW.rafter" />;
  const { total, kernels } = page.comparison;
  const own = page.profiles.indexOf(profile);
  const family = lineage(profile, selection.kernel).map((kernel) => kernel.id);
  const chosen = kernels.find((match) => family.includes(match.profiles[own]?.kernel ?? 0));
  const pick = (match: Match): void => select({ kernel: match === chosen ? undefined : match.profiles[own]?.kernel });
  const subject = chosen ?? total;
  return (
    <>
      <Card title={cut(subject.name, 80)} wide>
        <p>{subject.profiles[later]?.sentence ?? "Only one of the two profiles has this kernel."}</p>
      </Card>
      <Arrows {...{ page, kernels, chosen, pick }} />
      <div class="stack">
        <Table<Match>
          title="Speed-up and its five factors"
          items={[total, ...kernels]}
          rows={11}
          onPick={pick}
          classOf={(match) => (match === chosen ? "chosen" : "")}
          tools={
            <Choice
              label="Profile"
              value={later}
              onChange={setLater}
              options={page.profiles.slice(1).map((each, index) => [index + 1, each.name])}
            />
          }
          columns={[
            text(
              "Kernel",
              (match) => match.name,
              (match) => cut(match.name, 30),
            ),
            figure("Speed-up", (match) => match.profiles[later]?.speedup, factor),
            ...Object.entries(factors).map(([name, key]) =>
              figure(name, (match: Match) => match.profiles[later]?.factors[key], factor),
            ),
          ]}
        />
        <Table<{ name: string; side?: Side | null }>
          title="Time, power and energy"
          items={page.profiles.map((each, index) => ({ name: each.name, side: subject.profiles[index] }))}
          columns={[
            text("Profile", ({ name }) => cut(name, 36)),
            figure("Seconds", ({ side }) => side?.seconds, seconds),
            figure("Watts", ({ side }) => side?.watts, plain),
            figure("Joules", ({ side }) => side?.joules, plain),
            figure("GFLOP/J", ({ side }) => side?.flops_per_joule, billions),
          ]}
        />
      </div>
    </>
  );
}
