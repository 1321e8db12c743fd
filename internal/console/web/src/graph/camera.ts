import { pointer, select } from "d3-selection";
import { type ZoomTransform, zoom, zoomIdentity, zoomTransform } from "d3-zoom";
import { type Box, centerOf, contains, type Point } from "./geometry";

/** The least scale at which a card is easy to read. */
const readableScale = 0.8;
/** Fitting a small network enlarges it no further than this. */
const largestFit = 1.5;

/** Pans and zooms an SVG by mouse, touch and commands. */
export class Camera {
  private readonly behavior = zoom<SVGSVGElement, unknown>().scaleExtent([0.002, 4]).clickDistance(5);
  private readonly observer: ResizeObserver;
  /** What to keep fitted when the SVG is resized, until the user moves. */
  private fitted?: Box;

  constructor(
    private readonly svg: SVGSVGElement,
    onMove: (transform: ZoomTransform, view: Box) => void,
  ) {
    const report = () => onMove(zoomTransform(svg), this.view());
    this.behavior.on("zoom", () => {
      this.fitted = undefined;
      report();
    });
    // In the editor, a drag that starts on a node is no pan.
    this.behavior.filter(
      (event) =>
        event.type === "wheel" || (!event.button && !event.target.closest(".editing :is([data-node], .handle)")),
    );
    select(svg).call(this.behavior).on("dblclick.zoom", null);
    this.observer = new ResizeObserver(() => (this.fitted ? this.fit(this.fitted) : report()));
    this.observer.observe(svg);
  }

  close(): void {
    this.observer.disconnect();
    select(this.svg).on(".zoom", null);
  }

  /** Where in the graph a pointer is. */
  pointOf(event: PointerEvent): Point {
    const [x, y] = zoomTransform(this.svg).invert(pointer(event, this.svg));
    return { x, y };
  }

  /** The part of the graph that shows. */
  private view(): Box {
    const { x, y, k } = zoomTransform(this.svg);
    return { x: -x / k, y: -y / k, width: this.svg.clientWidth / k, height: this.svg.clientHeight / k };
  }

  private lookAt({ x, y }: Point, scale: number): void {
    const middle = zoomIdentity.translate(this.svg.clientWidth / 2, this.svg.clientHeight / 2);
    select(this.svg).call(this.behavior.transform, middle.scale(scale).translate(-x, -y));
  }

  /** Returns the scale that it takes. */
  fit(box: Box): number {
    const scale = Math.min(largestFit, this.svg.clientWidth / box.width, this.svg.clientHeight / box.height);
    this.lookAt(centerOf(box), scale);
    this.fitted = box;
    return scale;
  }

  /** Moves, unless a box can be read where it is. */
  reveal(box: Box): void {
    const { k } = zoomTransform(this.svg);
    if (k < readableScale || !contains(this.view(), box)) this.center(box);
  }

  center(box: Box): void {
    this.lookAt(centerOf(box), Math.max(zoomTransform(this.svg).k, readableScale));
  }

  zoomBy(factor: number): void {
    select(this.svg).call(this.behavior.scaleBy, factor);
  }
}
