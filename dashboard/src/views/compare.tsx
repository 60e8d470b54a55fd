// Several profiles: arrows on the roofline, and the factors of each speed-up.
import type { JSX } from "preact";

import { numberIn } from "../address";
import { useView } from "../context";
import type { Match, Page, Side } from "../data";
import { billions, cut, factor, plain, seconds } from "../format";
import { Card, Choice, Missing } from "../parts/card";
import { ChartFigure } from "../parts/chart";
import { figure, Table, text } from "../parts/table";
import { noKernel, ofRow } from "../selection";

const factors = { Work: "work", Units: "units", Clock: "clock", IPC: "ipc", Lanes: "lanes" };

interface Props {
  comparison: NonNullable<Page["comparison"]>;
  chosen: Match[];
  pick: (match: Match | undefined) => void;
}

function Arrows({ comparison: { kernels, charts, level: usual }, chosen, pick }: Props): JSX.Element {
  const { address, go } = useView();
  const shown = charts.find((each) => each.level === (address.level ?? usual)) ?? charts[0];
  if (!shown) return <Card title="No kernel has both a rate of FLOPs and bytes, so there is no chart" />;
  const { chart, level, all } = shown;
  const isChosen = (subject = 0): boolean => chosen.some((match) => match === kernels[subject - 1]);
  const series = all.filter(
    ({ subject }) => isChosen(subject) || chart.series.some((each) => each.subject === subject),
  );
  return (
    <ChartFigure
      chart={{ ...chart, series }}
      height={430}
      zoomName="compare"
      subjects={{ isLit: (subject) => chosen.length === 0 || isChosen(subject), pick: (at) => pick(kernels[at - 1]) }}
      tools={
        <Choice
          label="Level"
          value={level}
          onChange={(other) => go({ level: other })}
          options={charts.map((each) => [each.level, each.level])}
        />
      }
    />
  );
}

function Factors({ comparison: { total, kernels }, chosen, pick, later }: Props & { later: number }): JSX.Element {
  const { page, go } = useView();
  return (
    <Table<Match>
      name="factors"
      title={`Speed-up of ${page.profiles[later]?.name ?? ""}, and its five factors`}
      items={[total, ...kernels]}
      rows={11}
      onPick={pick}
      isChosen={(match) => chosen.includes(match)}
      tools={
        <Choice
          label="Version"
          value={later}
          onChange={(index) => go({ later: index })}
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
  );
}

function Energy({ match }: { match: Match }): JSX.Element {
  return (
    <Table<{ name: string; side?: Side | null }>
      name="energy"
      title={`Time, power and energy of ${cut(match.name, 40)}`}
      items={useView().page.profiles.map((each, index) => ({ name: each.name, side: match.profiles[index] }))}
      columns={[
        text(
          "Profile",
          ({ name }) => name,
          ({ name }) => cut(name, 36),
        ),
        figure("Seconds", ({ side }) => side?.seconds, seconds),
        figure("Watts", ({ side }) => side?.watts, plain),
        figure("Joules", ({ side }) => side?.joules, plain),
        figure("GFLOP/J", ({ side }) => side?.flops_per_joule, billions),
      ]}
    />
  );
}

export function CompareView(): JSX.Element {
  const { page, profile, address, selection, go } = useView();
  const { comparison } = page;
  if (!comparison) return <Missing what="other profile to compare with" command="rafter view OLD.rafter NEW.rafter" />;
  const own = page.profiles.indexOf(profile);
  const later = Math.min(Math.max(Math.round(numberIn(address.later) ?? 1), 1), page.profiles.length - 1);
  const { subject } = selection;
  const membersOf = (match: Match): number[] => match.profiles[own]?.members ?? [];
  const chosen = comparison.kernels.filter((match) => membersOf(match).some((id) => subject?.members.has(id)));
  const match =
    chosen.find((each) => membersOf(each).includes(subject?.kernel.id ?? 0)) ?? chosen[0] ?? comparison.total;
  // A kernel that this profile lacks is selected in one that has it.
  const pick = (picked: Match | undefined): void => {
    const side = picked?.profiles[own] ? own : (picked?.profiles.findIndex(Boolean) ?? own);
    go(picked === match ? noKernel : { ...ofRow(picked?.profiles[side]?.kernel), profile: side || undefined });
  };
  return (
    <>
      <Card title={cut(match.name, 80)} wide>
        <p>{match.profiles[later]?.sentence ?? "Only one of the two profiles has this kernel."}</p>
        {subject && chosen.length === 0 && <p role="note">{subject.name} is too slight to be compared.</p>}
        {chosen.length > 1 && <p role="note">What is selected spans the {chosen.length} marked rows.</p>}
      </Card>
      <Arrows {...{ comparison, chosen, pick }} />
      <div class="stack">
        <Factors {...{ comparison, chosen, pick, later }} />
        <Energy match={match} />
      </div>
    </>
  );
}
