// The page's frame: its tabs, warnings and help.
import "./style.css";

import { type JSX, render } from "preact";
import { useLayoutEffect, useMemo } from "preact/hooks";

import { numberIn, useAddress } from "./address";
import { useView, ViewContext } from "./context";
import type { Page, Profile } from "./data";
import { cut, plural } from "./format";
import { Choice } from "./parts/card";
import { Selected } from "./parts/selected";
import { nothing, selectionOf } from "./selection";
import { terms } from "./terms";
import { CompareView } from "./views/compare";
import { GpuView } from "./views/gpu";
import { KernelsView } from "./views/kernels";
import { LatencyView } from "./views/latency";
import { MachineView } from "./views/machine";
import { ObjectsView } from "./views/objects";
import { RanksView } from "./views/ranks";
import { RecipesView } from "./views/recipes";
import { ResourcesView } from "./views/resources";
import { RooflineView } from "./views/roofline";
import { SizesView } from "./views/sizes";
import { SourceView } from "./views/source";
import { StacksView } from "./views/stacks";
import { TimelineView } from "./views/timeline";

// A tab is pale if its view has only to say how to get its data.
const views: [id: string, name: string, view: () => JSX.Element, data: (one: Profile, page: Page) => unknown][] = [
  ["roofline", "Roofline", RooflineView, (one) => one.table.length],
  ["kernels", "Kernels", KernelsView, (one) => one.kernels.length],
  ["source", "Source", SourceView, (one) => one.kernels.some((kernel) => kernel.file ?? kernel.source.length)],
  ["timeline", "Timeline", TimelineView, (one) => one.phases.length],
  ["gpu", "GPU", GpuView, (one) => one.gpus.length],
  ["latency", "Latency", LatencyView, (one) => one.table.some((row) => row.latency_seconds)],
  ["data", "Data", ObjectsView, (one) => one.objects.length],
  ["stacks", "Call stacks", StacksView, (one) => one.callers.length],
  ["ranks", "Ranks", RanksView, (one) => one.ranks.length],
  ["sizes", "Sizes", SizesView, (one) => one.saturation.length + one.gains.length],
  ["resources", "Resources", ResourcesView, (one) => one.scaling.length],
  ["compare", "Compare", CompareView, (_, page) => page.comparison],
  ["recipes", "Recipes", RecipesView, (one) => one.recipes.length],
  ["machine", "Machine", MachineView, (one) => one.devices.some((device) => device.roofs.length)],
];

function Top(): JSX.Element {
  const { page, profile, address, go } = useView();
  const isDark = address.theme ? address.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  document.documentElement.className = isDark ? "dark" : "";
  document.title = `${profile.title} – Rafter`;
  return (
    <header class="top">
      <b>Rafter</b>
      <h1>{profile.title}</h1>
      <span class="faint">{profile.devices.map((device) => cut(device.name, 44)).join(" · ")}</span>
      {profile.warnings.length > 0 && (
        <button onClick={() => document.querySelector("footer")?.scrollIntoView()}>
          ⚠ {plural(profile.warnings.length, "warning")}
        </button>
      )}
      <Choice
        label="Profile"
        value={page.profiles.indexOf(profile)}
        options={page.profiles.map((each, index) => [index, each.name])}
        onChange={(index) => go({ ...nothing, open: undefined, profile: index })}
      />
      <button onClick={() => go({ theme: isDark ? "light" : "dark" }, true)}>{isDark ? "Light" : "Dark"}</button>
      <p class="headlines">{profile.headlines.split("\n").join(" · ")}</p>
    </header>
  );
}

function Notes({ profile }: { profile: Profile }): JSX.Element {
  return (
    <footer>
      {profile.warnings.map((warning, index) => (
        <p key={index} class="warning">
          <b>{warning.id}</b> {warning.text}
        </p>
      ))}
      <details>
        <summary>{profile.notes} What the terms mean</summary>
        <dl>
          {Object.entries(terms).map(([term, meaning]) => (
            <div key={term}>
              <dt>{term}</dt>
              <dd>{meaning}</dd>
            </div>
          ))}
        </dl>
      </details>
    </footer>
  );
}

function App({ page, first }: { page: Page; first: Profile }): JSX.Element {
  const [address, go] = useAddress();
  const profile = page.profiles[numberIn(address.profile) ?? 0] ?? first;
  const selection = useMemo(() => selectionOf(profile, address), [profile, address]);
  const [current, , View] = views.find(([id]) => id === address.view) ?? ["roofline", "", RooflineView];
  // No option gives a program a GPU.
  const tabs = views.filter(([id]) => id !== "gpu" || profile.gpus.length > 0);
  useLayoutEffect(() => addEventListener("keydown", (event) => event.key === "Escape" && go(nothing)), []);
  return (
    <ViewContext.Provider value={{ page, profile, address, go, selection }}>
      <Top />
      <nav>
        {tabs.map(([id, name, , data]) => (
          <button
            key={id}
            class={data(profile, page) ? "" : "empty"}
            aria-current={id === current ? "page" : undefined}
            onClick={() => go({ view: id })}
          >
            {name}
          </button>
        ))}
      </nav>
      <main>
        <View key={`${current} ${page.profiles.indexOf(profile)}`} />
      </main>
      <Notes profile={profile} />
      <Selected />
    </ViewContext.Provider>
  );
}

const page = JSON.parse(document.getElementById("data")?.textContent ?? "") as Page;
if (page.profiles[0]) render(<App page={page} first={page.profiles[0]} />, document.body);
