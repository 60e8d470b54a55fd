// Saving charts and tables as files.
import type { Cell } from "../data";

function download(blob: Blob, name: string): void {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(blob);
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 10_000);
}

// A spreadsheet would run text that begins like a formula.
function csvCell(cell: Cell): string {
  if (typeof cell !== "string") return String(cell ?? "");
  const text = /^[ \n]*[=+\-@\t\r]/.test(cell) ? `'${cell}` : cell;
  return /[",;\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

export function saveCsv(rows: Cell[][], name: string): void {
  download(
    new Blob(
      rows.map((row) => `${row.map(csvCell).join(",")}\n`),
      { type: "text/csv" },
    ),
    `${name}.csv`,
  );
}

const carried = `fill fill-opacity stroke stroke-width stroke-dasharray stroke-linecap stroke-linejoin opacity
  font-size font-family font-weight paint-order`.split(/\s+/);
const titleHeight = 26;

// The copy carries the styles that the page's sheet gives the chart, and has its title on top.
function standalone(svg: SVGSVGElement, title: string): string {
  const copy = svg.cloneNode(true) as SVGSVGElement;
  const originals = [...svg.querySelectorAll("*")];
  copy.querySelectorAll<SVGElement>("*").forEach((element, index) => {
    const style = getComputedStyle(originals[index] ?? svg);
    element.removeAttribute("style");
    for (const name of carried) element.setAttribute(name, style.getPropertyValue(name));
  });
  const page = getComputedStyle(document.body);
  const [width, height] = [svg.width.baseVal.value, svg.height.baseVal.value + titleHeight];
  const make = (tag: string, attributes: Record<string, string | number>): Element => {
    const element = document.createElementNS(svg.namespaceURI, tag);
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
    return element;
  };
  const heading = make("text", { x: 4, y: -9, fill: page.color, "font-family": page.fontFamily, "font-size": 12 });
  heading.textContent = title;
  copy.prepend(make("rect", { y: -titleHeight, width, height, fill: page.getPropertyValue("--card") }), heading);
  copy.setAttribute("height", String(height));
  copy.setAttribute("viewBox", `0 ${-titleHeight} ${width} ${height}`);
  return new XMLSerializer().serializeToString(copy);
}

export async function saveChart(svg: SVGSVGElement, name: string, format: "svg" | "png"): Promise<void> {
  const text = standalone(svg, name);
  if (format === "svg") return download(new Blob([text], { type: "image/svg+xml" }), `${name}.svg`);
  const image = new Image();
  image.src = `data:image/svg+xml,${encodeURIComponent(text)}`;
  await image.decode();
  const canvas = new OffscreenCanvas(2 * image.width, 2 * image.height);
  canvas.getContext("2d")?.drawImage(image, 0, 0, canvas.width, canvas.height);
  download(await canvas.convertToBlob(), `${name}.png`);
}
