// The devices, their roofs, and the measurements behind them.
import type { JSX } from "preact";
import { useState } from "preact/hooks";

import { type Device, levels, type Roof } from "../data";
import { billions, bytes, count, levelColours, seconds } from "../format";
import { Card, Choice, Missing } from "../parts/card";
import { Lines } from "../parts/lines";
import { figure, Table, text } from "../parts/table";
import type { ViewProps } from "../selection";

const cacheOf = (device: Device, level: string): { size?: number; ways?: number } =>
  device.caches.find((cache) => cache.level === level) ?? {};

function Curves({ device, roofs }: { device: Device; roofs: Roof[] }): JSX.Element {
  return (
    <>
      {new Set(roofs.map((roof) => roof.threads)).size > 1 && (
        <Lines
          title="Bandwidth against threads"
          xTitle="Threads"
          yTitle="GB/s"
          logX
          logY
          series={levels
            .map((level) => ({
              name: level,
              colour: levelColours[level],
              points: roofs
                .filter((roof) => roof.level === level)
                .map((roof): [number, number] => [roof.threads ?? 1, roof.value / 1e9]),
            }))
            .filter((each) => each.points.length > 0)}
        />
      )}
      {device.caches.length > 0 && (
        <Lines
          title="Latency against size"
          xTitle="Bytes"
          yTitle="Latency (ns)"
          logX
          logY
          xText={(size) => bytes(size).replace(".0", "")}
          series={device.latencies.map((latency, at) => {
            const first = device.caches[at - 1]?.size ?? 4096;
            return {
              name: latency.level,
              colour: levelColours[latency.level],
              points: [first, cacheOf(device, latency.level).size ?? 30 * first].map((size) => [
                size,
                1e9 * latency.seconds,
              ]),
            };
          })}
        />
      )}
    </>
  );
}

export function MachineView({ profile }: ViewProps): JSX.Element {
  const [index, setIndex] = useState(0);
  const device = profile.devices[index];
  if (!device || profile.devices.every((each) => each.roofs.length === 0))
    return <Missing what="roofs" command="rafter machine -o roofs.rafter, and import with --machine roofs.rafter" />;
  const roofs = [...device.roofs, ...device.other_roofs];
  const threads = [...new Set(roofs.map((roof) => roof.threads))];
  const facts = [
    device.allowed_cpus && `${device.allowed_cpus} CPUs allowed`,
    device.units && `${device.units} multiprocessors`,
    device.clock && `${billions(device.clock)} GHz`,
  ];
  const table = (title: string, kind: string): JSX.Element => (
    <Table<[string, Roof[]]>
      title={title}
      rows={10}
      items={[
        ...Map.groupBy(
          roofs.filter((roof) => roof.kind === kind).sort((one, other) => other.value - one.value),
          (roof) => roof.name,
        ),
      ]}
      columns={[
        text("Roof", ([name]) => name),
        ...threads.map((each) =>
          figure(
            each ? `${each} thread${each === 1 ? "" : "s"}` : "Rate",
            ([, same]: [string, Roof[]]) => same.find((roof) => roof.threads === each)?.value,
            billions,
          ),
        ),
      ]}
    />
  );
  return (
    <>
      <Card
        title={device.name}
        wide
        tools={
          <Choice
            label="Device"
            value={index}
            onChange={setIndex}
            options={profile.devices.map((each, at) => [at, each.name])}
          />
        }
      >
        <p>{[device.kind.toUpperCase(), ...facts].filter(Boolean).join(", ")}</p>
      </Card>
      <Curves device={device} roofs={roofs} />
      {table("Compute roofs, GFLOP/s", "compute")}
      <div class="stack">
        {table("Bandwidth roofs, GB/s", "bandwidth")}
        {device.latencies.length > 0 && (
          <Table<Device["latencies"][number]>
            title="Levels"
            items={device.latencies}
            columns={[
              text("Level", (each) => each.level),
              figure("Size", (each) => cacheOf(device, each.level).size, bytes),
              figure("Ways", (each) => cacheOf(device, each.level).ways, count),
              figure("Latency", (each) => each.seconds, seconds),
            ]}
          />
        )}
        {device.links.length > 1 && (
          <Table<Device["links"][number]>
            title="NUMA nodes"
            items={device.links}
            columns={[
              text("Link", (link) => `on node ${link.from} from node ${link.to}`),
              figure("GB/s", (link) => link.bandwidth, billions),
              figure("Latency", (link) => link.latency_seconds, seconds),
            ]}
          />
        )}
      </div>
    </>
  );
}
