// Where a GPU's time goes.
import type { JSX } from "preact";

import { numberIn } from "../address";
import { useView } from "../context";
import type { Gpu, IdlePlace, Kernel } from "../data";
import { billions, bytes, count, place, seconds } from "../format";
import { Choice, Missing } from "../parts/card";
import { Streams } from "../parts/streams";
import { bar, figure, Table, text } from "../parts/table";

const nameOf = (gpu: Gpu): string => (gpu.rank === undefined ? `GPU ${gpu.number}` : `Rank ${gpu.rank}`);

export function GpuView(): JSX.Element {
  const { profile, address, go } = useView();
  const gpu = profile.gpus[numberIn(address.gpu) ?? 0] ?? profile.gpus[0];
  if (!gpu) return <Missing what="GPU" command="rafter record -- CUDA-PROGRAM" />;
  const period = gpu.step ?? gpu;
  const collectives = profile.kernels.filter((kernel) => kernel.message_bytes !== undefined);
  const choice = (
    <Choice
      label="GPU"
      value={profile.gpus.indexOf(gpu)}
      options={profile.gpus.map((each, index) => [index, nameOf(each)])}
      onChange={(index) => go({ gpu: index })}
    />
  );
  return (
    <>
      <Streams gpu={gpu} tools={choice} />
      <Table<[string, number]>
        name="spent"
        title={`Where ${gpu.step ? "a step" : "the GPU's time"} of ${seconds(period.seconds)} goes`}
        items={[
          ...Object.entries(period.busy),
          ...Object.entries(period.idle).map(([cause, time]): [string, number] => [`idle: ${cause}`, time]),
        ]}
        columns={[
          text("On", ([name]) => name),
          figure("Seconds", ([, time]) => time, seconds),
          bar("Share", ([, time]) => (period.seconds > 0 ? time / period.seconds : undefined)),
        ]}
      />
      <Table<IdlePlace>
        name="idle"
        title="Where the host is while the GPU is idle"
        items={gpu.idle_places}
        rows={8}
        ifEmpty="The host neither waits nor does other work then."
        columns={[
          text("In", (each) => each.name),
          text("At", place),
          text("Because", (each) => each.cause),
          figure("Gaps", (each) => each.gaps, count),
          figure("Idle", (each) => each.seconds, seconds),
        ]}
      />
      {collectives.length > 0 && (
        <Table<Kernel>
          name="collectives"
          title="Collectives"
          items={collectives.toSorted((one, other) => (other.seconds ?? 0) - (one.seconds ?? 0))}
          rows={8}
          columns={[
            text("Collective", (each) => each.name),
            figure("Message", (each) => each.message_bytes, bytes),
            figure("Seconds", (each) => each.seconds, seconds),
            figure("Bus GB/s", (each) => each.bus_bandwidth, billions),
            figure("At best", (each) => each.best_bus_bandwidth, billions),
          ]}
        />
      )}
      {profile.gpus.length > 1 && (
        <Table<Gpu>
          name="gpus"
          title="Each GPU"
          items={profile.gpus}
          rows={8}
          isChosen={(each) => each === gpu}
          onPick={(each) => go({ gpu: profile.gpus.indexOf(each) })}
          columns={[
            text("On", nameOf),
            figure("Busy", (each) => each.busy_seconds, seconds),
            figure("Idle", (each) => each.idle_seconds, seconds),
            figure("Waited for others", (each) => each.collectives?.waited_seconds, seconds),
            figure("Was waited for", (each) => each.collectives?.caused_seconds, seconds),
          ]}
        />
      )}
    </>
  );
}
