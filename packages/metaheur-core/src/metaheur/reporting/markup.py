"""A whole document as terminal text, Markdown, LaTeX or one self-contained HTML page."""

import base64
import io
import textwrap
from collections.abc import Callable

from metaheur.contracts.document import Document, Listing, Plot, Table
from metaheur.reporting import charts, tables
from metaheur.reporting.tables import TEXT_WIDTH, escape_latex, escape_markdown, printable


def to_text(document: Document) -> str:
    """Everything but the plots."""

    def heading(text: str, rule: str) -> str:
        return f"{printable(text)}\n{rule * len(text)}"

    def paragraph(text: str) -> str:
        return textwrap.fill(printable(text), TEXT_WIDTH, break_on_hyphens=False)

    parts = [heading(document.title, "="), *map(paragraph, document.introduction)]
    for section in document.sections:
        parts.append(heading(section.title, "~"))
        for block in section.blocks:
            if isinstance(block, str):
                parts.append(paragraph(block))
            elif isinstance(block, Table):
                parts.append(tables.to_text(block))
            elif isinstance(block, Listing):
                parts += [printable(block.title), _indented(block.text)]
    return "\n\n".join(parts) + "\n"


def to_markdown(document: Document, image_of: Callable[[Plot], str] | None = None) -> str:
    """Plots are linked if `image_of` names their files, and left out otherwise."""
    parts = [f"# {escape_markdown(document.title)}", *map(escape_markdown, document.introduction)]
    for section in document.sections:
        parts.append(f"## {escape_markdown(section.title)}")
        for block in section.blocks:
            if isinstance(block, str):
                parts.append(escape_markdown(block))
                continue
            title = escape_markdown(block.title)
            if isinstance(block, Listing):
                parts += [f"### {title}", _indented(block.text)]
            elif isinstance(block, Table):
                parts += [f"### {title}", tables.to_markdown(block), escape_markdown(block.note)]
            elif image_of:
                parts += [
                    f"### {title}",
                    f"![{title}]({image_of(block)})",
                    escape_markdown(block.note),
                ]
    return "\n\n".join(filter(None, parts)) + "\n"


def to_latex(document: Document) -> str:
    """The tables, to be included in a paper."""
    parts = [r"% Needs \usepackage{booktabs,graphicx,longtable}"]
    parts += [f"% {escape_latex(line)}" for line in document.introduction]
    parts += [tables.to_latex(block) for block in document.blocks() if isinstance(block, Table)]
    return "\n\n".join(parts) + "\n"


def to_html(document: Document) -> str:
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("metaheur.reporting", "."), autoescape=True, trim_blocks=True
    )
    return environment.get_template("page.html").render(
        document=document,
        kind=lambda block: type(block).__name__,
        cells=tables.shown_cells,
        alignments=tables.alignments,
        image=_data_address,
    )


def _data_address(plot: Plot) -> str:
    buffer = io.BytesIO()
    charts.save_plot(plot, {"svg": buffer})
    return "data:image/svg+xml;base64," + base64.b64encode(buffer.getvalue()).decode()


def _indented(text: str) -> str:
    return "\n".join(f"    {printable(line)}".rstrip() for line in text.splitlines())
