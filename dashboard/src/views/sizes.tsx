// Throughput against size, and scaling as measured and as predicted.
import type { JSX } from "preact";

import { numberIn } from "../address";
import { useView } from "../context";
import type { Saturation } from "../data";
import { billions, bytes } from "../format";
import { Choice, Missing } from "../parts/card";
import { ChartFigure } from "../parts/chart";
import { figure, Table, text } from "../parts/table";
import { noKernel, ofWhole } from "../selection";

function Curve({ curve }: { curve: Saturation }): JSX.Element {
  const { profile, selection, go } = useView();
  const choice = (
    <Choice
      label="Kernel"
      value={profile.saturation.indexOf(curve)}
      onChange={(index) => go({ ...noKernel, curve: index })}
      options={profile.saturation.map((each, index) => [index, each.label])}
    />
  );
  const pick = (kernel: number): void => go(ofWhole(kernel));
  return (
    <>
      <div class="stack">
        <ChartFigure
          chart={curve.throughput}
          tools={choice}
          subjects={{ isLit: (id) => selection.isLit([id]), pick }}
        />
        <Table<[string, string]>
          name="fit"
          title={`Fit of ${curve.label}, with 95% intervals`}
          items={curve.figures}
          columns={[text("Figure", ([name]) => name), text("Value", ([, value]) => value)]}
        />
      </div>
      <Table<Saturation["runs"][number]>
        name="sizes"
        title={`Sizes of ${curve.label}`}
        items={curve.runs}
        isChosen={(run) => run.kernel === selection.subject?.kernel.id}
        onPick={(run) => pick(run.kernel)}
        columns={[
          figure("One launch", (run) => run.bytes, bytes),
          figure("GB/s", (run) => run.bytes / run.seconds, billions),
          text("Regime", (run) => run.regime),
          text("Best shape", (run) => run.best_shape),
        ]}
      />
    </>
  );
}

export function SizesView(): JSX.Element {
  const { profile, address, selection } = useView();
  const { saturation, gains } = profile;
  const curve =
    saturation.find(({ runs }) => runs.some((run) => selection.subject?.members.has(run.kernel))) ??
    saturation[numberIn(address.curve) ?? 0] ??
    saturation[0];
  if (!curve && gains.length === 0)
    return <Missing what="runs at several sizes" command="rafter sweep --param n=1K..64M -- PROGRAM {n}" />;
  return (
    <>
      {curve && <Curve curve={curve} />}
      {gains.map((chart, index) => (
        <ChartFigure key={index} chart={chart} />
      ))}
      {curve && <ChartFigure chart={curve.predicted} />}
    </>
  );
}
