"""The benchmark's table and chart."""

from collections.abc import Sequence
from html import escape

from measure import Comparison

HEADER = "| Case | Cost | Beside | Cost | Ratio |\n|---|--:|---|--:|--:|"

CHARTED = [
    ["clock_timestamp()", "snowflake_id()", "nextval()"],
    ["uuid4()", "uuid7()", "gen_random_uuid()"],
    ["base62_encode()", "bigint::text", "public_id_encode()", "short_code_encode()"],
]


def table_row(result: Comparison) -> str:
    cells = [
        result.name,
        f"{result.ours:,.1f} {result.unit}",
        result.rival_name,
        f"{result.rival:,.1f} {result.unit}",
        f"{result.ratio:.3f}",
    ]
    return f"| {' | '.join(cells)} |"


def chart(results: Sequence[Comparison], caption: str) -> str:
    ours = {result.name: result.ours for result in results}
    cost = ours | {result.rival_name: result.rival for result in results}
    scale = 460 / max(cost[name] for group in CHARTED for name in group)

    shapes = [f'<text x="16" y="26" font-weight="bold">{escape(caption)}</text>']
    y = 32
    for group in CHARTED:
        y += 12
        for name in group:
            width = cost[name] * scale
            colour = "#1f6fb2" if name in ours else "#a9b1b9"
            shapes += [
                f'<text x="170" y="{y + 13}" text-anchor="end">{escape(name)}</text>',
                f'<rect x="178" y="{y}" width="{width:.1f}" height="17" fill="{colour}"/>',
                f'<text x="{184 + width:.1f}" y="{y + 13}">{cost[name]:,.0f}</text>',
            ]
            y += 22
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="700" height="{y + 10}"'
            ' font-family="sans-serif" font-size="13" fill="#1b1f24">',
            '<rect width="100%" height="100%" fill="white"/>',
            *shapes,
            "</svg>\n",
        ]
    )
