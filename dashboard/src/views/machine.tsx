// The devices, their roofs, and the measurements behind them.
import type { JSX } from "preact";

import { numberIn } from "../address";
import { useView } from "../context";
import type { Device, Roof } from "../data";
import { billions, bytes, count, plural, seconds } from "../format";
import { Card, Choice, Missing } from "../parts/card";
import { ChartFigure } from "../parts/chart";
import { figure, Table, text } from "../parts/table";

function Roofs({ device, kind, unit }: { device: Device; kind: string; unit: string }): JSX.Element {
  const roofs = [...device.roofs, ...device.other_roofs].filter((roof) => roof.kind === kind);
  const threads = [...new Set(roofs.map((roof) => roof.threads))];
  const highestFirst = roofs.sort((one, other) => other.value - one.value);
  return (
    <Table<[string, Roof[]]>
      name={kind}
      title={`Roofs of ${kind}`}
      rows={10}
      items={[...Map.groupBy(highestFirst, (roof) => roof.name)]}
      ifEmpty="None is known."
      columns={[
        text("Roof", ([name]) => name),
        ...threads.map((each) =>
          figure(
            each && device.kind === "cpu" ? `${unit}, ${plural(each, "thread")}` : unit,
            ([, same]: [string, Roof[]]) => same.find((roof) => roof.threads === each)?.value,
            billions,
          ),
        ),
      ]}
    />
  );
}

function Levels({ device }: { device: Device }): JSX.Element {
  const cacheOf = (level: string): Partial<Device["caches"][number]> =>
    device.caches.find((cache) => cache.level === level) ?? {};
  return (
    <Table<Device["latencies"][number]>
      name="levels"
      title="Levels"
      items={device.latencies}
      columns={[
        text("Level", (each) => each.level),
        figure("Size", (each) => cacheOf(each.level).size, bytes),
        figure("Ways", (each) => cacheOf(each.level).ways, count),
        figure("Latency", (each) => each.seconds, seconds),
      ]}
    />
  );
}

function Links({ device }: { device: Device }): JSX.Element {
  return (
    <Table<Device["links"][number]>
      name="links"
      title="NUMA nodes"
      items={device.links}
      columns={[
        text("Link", (link) => `on node ${link.from} from node ${link.to}`),
        figure("GB/s", (link) => link.bandwidth, billions),
        figure("Latency", (link) => link.latency_seconds, seconds),
      ]}
    />
  );
}

export function MachineView(): JSX.Element {
  const { profile, address, go } = useView();
  const device = profile.devices[numberIn(address.device) ?? 0] ?? profile.devices[0];
  if (!device || profile.devices.every((each) => each.roofs.length === 0))
    return <Missing what="roofs" command="rafter machine -o roofs.rafter, and import with --machine roofs.rafter" />;
  const facts = [
    device.kind.toUpperCase(),
    device.kind === "cpu" && device.allowed_cpus && `${plural(device.allowed_cpus, "CPU")} allowed`,
    device.units && `${device.units} multiprocessors`,
    device.clock && `${billions(device.clock)} GHz`,
  ];
  const choice = (
    <Choice
      label="Device"
      value={profile.devices.indexOf(device)}
      onChange={(index) => go({ device: index })}
      options={profile.devices.map((each, index) => [index, each.name])}
    />
  );
  return (
    <>
      <Card title={device.name} wide tools={choice}>
        <p>{facts.filter(Boolean).join(", ")}</p>
      </Card>
      {device.charts.map((chart) => (
        <ChartFigure key={chart.title} chart={chart} />
      ))}
      <Roofs device={device} kind="compute" unit="GFLOP/s" />
      <div class="stack">
        <Roofs device={device} kind="bandwidth" unit="GB/s" />
        {device.latencies.length > 0 && <Levels device={device} />}
        {device.links.length > 1 && <Links device={device} />}
      </div>
    </>
  );
}
