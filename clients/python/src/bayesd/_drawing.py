"""A network as SVG: a box of bars for each node, below its parents."""

import graphlib
import heapq
import html
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ._options import Json

_MOST_NODES = 150
_MOST_BARS = 8
_WIDTH, _LINE, _GAP = 190, 16, 40
_BAR_LEFT, _BAR_WIDTH = 84, 56
_ARROWHEAD = (
    '<marker id="bayesd-head" viewBox="0 0 8 8" refX="8" refY="4" markerWidth="8" markerHeight="8" orient="auto">'
    '<path d="M0 0L8 4L0 8z" fill="#667"/></marker>'
)


@dataclass
class _Box:
    lines: list[str]  # of SVG, each drawn relative to its own line
    x: float = 0
    y: float = 0

    @property
    def height(self) -> int:
        return _LINE * len(self.lines) + 8


def draw(
    nodes: Mapping[str, Json],
    marginals: Mapping[str, Mapping[str, float]],
    intervals: Mapping[str, Mapping[str, Sequence[float | None]]],
    given: Mapping[str, object],
) -> str | None:
    """Of a large network it draws the nodes that were asked or given, or nothing if those are many too."""
    if len(nodes) > _MOST_NODES:
        nodes = {name: node for name, node in nodes.items() if name in marginals or name in given}
    if not 0 < len(nodes) <= _MOST_NODES:
        return None
    parents = {name: [parent for parent in node.get("parents", []) if parent in nodes] for name, node in nodes.items()}
    boxes = {}
    for name, node in nodes.items():
        lines = [_text(name, 6, 26, 'font-weight="bold"')]
        lines += _bars(marginals.get(name, {}), intervals.get(name, {}))
        if name in given and name not in marginals:
            lines.append(_text(f"= {given[name]}", 6, 28))
        if previous := node.get("previous"):
            lines.append(_text(f"after {', '.join(previous)}", 6, 28, 'font-style="italic"'))
        boxes[name] = _Box(lines)
    width, height = _place(boxes, parents)
    arrows = [_arrow(boxes[parent], boxes[child]) for child in nodes for parent in parents[child]]
    frames = [_frame(box, "#fff3d6" if name in given else "#f6f8fb") for name, box in boxes.items()]
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" '
        f'font-family="sans-serif" font-size="11" fill="#223">{_ARROWHEAD}'
        f'<rect width="100%" height="100%" fill="#fff"/>{"".join(arrows + frames)}</svg>'
    )


def _place(boxes: Mapping[str, _Box], parents: Mapping[str, Sequence[str]]) -> tuple[int, int]:
    """Puts each box one layer below its lowest parent, in the order of its parents' mean place. Returns the size."""
    depth: dict[str, int] = {}
    for name in graphlib.TopologicalSorter(parents).static_order():
        depth[name] = 1 + max((depth[parent] for parent in parents[name]), default=-1)
    layers = [[name for name in boxes if depth[name] == level] for level in range(max(depth.values()) + 1)]
    step = _WIDTH + _GAP // 2
    width = step * max(map(len, layers))
    top = _GAP // 4
    for layer in layers:
        layer.sort(key=lambda name: statistics.fmean([boxes[parent].x for parent in parents[name]] or [0]))
        left = (width - step * len(layer) + _GAP // 2) / 2
        for place, name in enumerate(layer):
            boxes[name].x = left + step * place
            boxes[name].y = top
        top += max(boxes[name].height for name in layer) + _GAP
    return width, top - _GAP * 3 // 4


def _bars(marginal: Mapping[str, float], intervals: Mapping[str, Sequence[float | None]]) -> list[str]:
    shown = set(heapq.nlargest(_MOST_BARS, marginal, key=marginal.__getitem__))
    lines = []
    for state, probability in marginal.items():
        if state not in shown:
            continue
        line = _text(state, 6, 13)
        line += f'<rect x="{_BAR_LEFT}" y="-9" width="{_BAR_WIDTH * probability:.1f}" height="10" fill="#6b9bd8"/>'
        lower, upper = intervals.get(state, (None, None))
        if lower is not None and upper is not None:
            start = _BAR_LEFT + _BAR_WIDTH * lower
            line += f'<path d="M{start:.1f} -4h{_BAR_WIDTH * (upper - lower):.1f}" stroke="#223"/>'
        lines.append(line + _text(f"{probability:.1%}", _WIDTH - 5, 6, 'text-anchor="end"'))
    if len(marginal) > len(shown):
        lines.append(_text(f"and {len(marginal) - len(shown)} more", 6, 28))
    return lines


def _text(text: str, x: int, room: int, style: str = "") -> str:
    """The only way for a user's text into the drawing. XML cannot hold control characters, even escaped."""
    whole = "".join(letter if letter.isprintable() else " " for letter in text)
    short = whole if len(whole) <= room else whole[: room - 1] + "…"
    return f'<text x="{x}" {style}>{html.escape(short)}<title>{html.escape(whole)}</title></text>'


def _frame(box: _Box, fill: str) -> str:
    lines = "".join(f'<g transform="translate(0 {_LINE * at})">{line}</g>' for at, line in enumerate(box.lines, 1))
    outline = f'<rect width="{_WIDTH}" height="{box.height}" rx="5" fill="{fill}" stroke="#99a"/>'
    return f'<g transform="translate({box.x} {box.y})">{outline}{lines}</g>'


def _arrow(parent: _Box, child: _Box) -> str:
    lean = max(-_WIDTH / 3, min((child.x - parent.x) / 5, _WIDTH / 3))  # keeps the arrows of one box apart
    start = f"{parent.x + _WIDTH / 2 + lean:.0f} {parent.y + parent.height}"
    end = f"{child.x + _WIDTH / 2 - lean:.0f} {child.y}"
    return f'<path d="M{start}L{end}" stroke="#667" marker-end="url(#bayesd-head)"/>'
