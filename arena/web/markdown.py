"""The organiser's Markdown as HTML that holds nothing that the content security policy forbids."""

import re
from functools import lru_cache

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup

_PARSER = MarkdownIt("js-default", {"html": False})  # CommonMark, tables and strikethrough
_LINE_START = re.compile(r"^[ \xa0#>*+\-\d.)]+", re.MULTILINE)


@lru_cache(1)
def render_markdown(text: str, base: str) -> Markup:
    """Return the text as HTML, in which any HTML of its own stays text.

    Links within the site get `base` in front, and headings rank below the page's own.
    """
    # Text copied from a web page can have no-break spaces where Markdown needs plain ones.
    tokens = _PARSER.parse(_LINE_START.sub(lambda start: start[0].replace("\xa0", " "), text))
    for token in tokens:
        if token.type in ("heading_open", "heading_close"):
            token.tag = f"h{min(int(token.tag[1]) + 1, 6)}"
        if style := token.attrs.pop("style", None):  # a table cell's alignment
            token.attrs["class"] = str(style).replace("text-align:", "align-")
        if token.children:
            token.children = _without_images(token.children)
            for link in (child for child in token.children if child.type == "link_open"):
                if (href := str(link.attrs["href"])).startswith("/") and href[1:2] != "/":
                    link.attrs["href"] = base + href
    return Markup(_PARSER.renderer.render(tokens, _PARSER.options, {}))


def _without_images(tokens: list[Token]) -> list[Token]:
    """Put a link in place of each image, since the pages load nothing from other sites."""
    kept, open_links = list[Token](), 0
    for token in tokens:
        open_links += token.nesting if token.tag == "a" else 0
        if token.type != "image":
            kept.append(token)
            continue
        source = token.attrs["src"]
        label = Token("text", "", 0, content=token.content or str(source))
        link = Token("link_open", "a", 1, {"href": source}), label, Token("link_close", "a", -1)
        kept += [label] if open_links else link
    return kept
