// Zooming into a chart, by pointer or keys. The address keeps the result.
import { select } from "d3-selection";
import { type D3ZoomEvent, zoom, zoomIdentity, type ZoomTransform } from "d3-zoom";
import type { JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

import { listIn, numberIn } from "../address";
import { useView } from "../context";
import type { Point } from "../data";
import type { Box } from "./labels";

// Gives the attributes for the element that takes the gestures. A chart with no name does not zoom.
export function useZoom(name: string | undefined, box: Box, most = 50): [ZoomTransform, JSX.IntrinsicElements["g"]] {
  const { address, go } = useView();
  const [transform, setTransform] = useState(zoomIdentity);
  const area = useRef<SVGGElement>(null);
  const behaviour = useRef(zoom<SVGGElement, unknown>().scaleExtent([1, most])).current;
  const [left, top, right, bottom] = box;
  const key = `zoom.${name ?? ""}`;
  useLayoutEffect(() => {
    if (!area.current) return;
    const extent: [Point, Point] = [
      [left, top],
      [right, bottom],
    ];
    const [k = 1, x = 0, y = 0] = listIn(address[key]).map(numberIn);
    const kept = zoomIdentity.translate(x * right, y * bottom).scale(Math.max(k, 1));
    behaviour.extent(extent).translateExtent(extent).on("zoom end", null);
    select(area.current).call(behaviour).call(behaviour.transform, kept);
    setTransform(kept);
    behaviour.on("zoom", (event: D3ZoomEvent<SVGGElement, unknown>) => setTransform(event.transform));
    behaviour.on("end", ({ transform: to }: D3ZoomEvent<SVGGElement, unknown>) => {
      const figures = [to.k, to.x / right, to.y / bottom].map((figure) => figure.toFixed(3));
      go({ [key]: to.k > 1 ? figures.join() : undefined }, true);
    });
  }, [address[key], right, bottom]);
  const onKeyDown = (event: KeyboardEvent): void => {
    if (!area.current) return;
    const step = { ArrowLeft: [40, 0], ArrowRight: [-40, 0], ArrowUp: [0, 40], ArrowDown: [0, -40] }[event.key];
    const factor = { "+": 1.4, "=": 1.4, "-": 1 / 1.4, "0": 1e-3 }[event.key];
    if (step) behaviour.translateBy(select(area.current), (step[0] ?? 0) / transform.k, (step[1] ?? 0) / transform.k);
    if (factor) behaviour.scaleBy(select(area.current), factor);
    if (step || factor) event.preventDefault();
  };
  const help = "Scroll or press + and - to zoom; drag or use the arrow keys to pan; 0 resets";
  return [transform, name ? { ref: area, class: "zoom", tabindex: 0, onKeyDown, "aria-label": help } : {}];
}
