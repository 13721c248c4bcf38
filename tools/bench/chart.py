"""Draws speed ratios as an SVG bar chart, on a logarithmic axis whose bars start at 1."""
import math
from xml.sax.saxutils import escape

COLOURS = ["#2f6fb3", "#d9822b", "#3c9d6b", "#8a5fb0", "#b5473f", "#6b7280"]
WIDTH = 760
LEFT = 170
RIGHT = WIDTH - 60
TOP = 70
BAR = 13
GAP = 10


def text(x: float, y: float, words: str, anchor: str = "start", size: int = 12) -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}" font-size="{size}">{escape(words)}</text>'


def box(x: float, y: float, width: float, height: float, colour: str) -> str:
    return f'<rect x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height:.1f}" fill="{colour}"/>'


def chart(title: str, groups: dict[str, dict[str, float]]) -> str:
    """`groups` has, for each kernel, a ratio for each peer."""
    peers = dict.fromkeys(peer for group in groups.values() for peer in group)
    colours = {peer: COLOURS[index % len(COLOURS)] for index, peer in enumerate(peers)}
    powers = [math.log2(ratio) for group in groups.values() for ratio in group.values()]
    lowest, highest = math.floor(min(powers + [-1])), math.ceil(max(powers + [1]))
    bottom = TOP + len(powers) * BAR + len(groups) * GAP

    def place(ratio: float) -> float:
        return LEFT + (RIGHT - LEFT) * (math.log2(ratio) - lowest) / (highest - lowest)

    parts = [box(0, 0, WIDTH, bottom + 30, "white"), text(20, 26, title, size=15)]
    for index, peer in enumerate(peers):
        parts += [box(20 + 140 * index, 41, 10, 10, colours[peer]), text(35 + 140 * index, 50, peer)]
    for power in range(lowest, highest + 1):
        x = place(2.0 ** power)
        parts += [box(x, TOP - GAP, 1, bottom - TOP + GAP, "#ddd" if power else "#333"),
                  text(x, bottom + 16, f"{2.0 ** power:g} x", "middle")]
    y = TOP
    for kernel, group in groups.items():
        parts.append(text(LEFT - 10, y + len(group) * BAR / 2 + 3, kernel, "end"))
        for peer, ratio in group.items():
            start, end = sorted([place(1), place(ratio)])
            parts += [box(start, y, max(end - start, 1), BAR - 2, colours[peer]),
                      text(end + 5, y + BAR - 4, f"{ratio:.3g}", size=10)]
            y += BAR
        y += GAP
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {bottom + 30}" font-family="sans-serif">'
    return "\n".join([opening, *parts, "</svg>", ""])
