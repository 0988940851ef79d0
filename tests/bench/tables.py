"""Prints figures as Markdown tables."""
from collections.abc import Mapping

Column = dict[str, float]  # by the label of each row


def figure_text(figure: float | None) -> str:
    if figure is None:
        return ""
    return f"{figure:,.{(abs(figure) < 99.95) + (abs(figure) < 9.995)}f}"


def print_table(title: str, columns: Mapping[str, Column]) -> None:
    columns = {heading: column for heading, column in columns.items() if column}
    labels = dict.fromkeys(label for column in columns.values() for label in column)
    print(f"\n### {title}\n\n| | {' | '.join(columns)} |\n|---{'|--:' * len(columns)}|")
    for label in labels:
        cells = (figure_text(column.get(label)) for column in columns.values())
        print(f"| {label} | {' | '.join(cells)} |", flush=True)
