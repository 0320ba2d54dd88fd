"""Reading a report's HTML without a browser."""

import json
from html.parser import HTMLParser
from pathlib import Path
from xml.etree.ElementTree import TreeBuilder

_VOID = {"meta", "link", "img", "source", "input"}


class _Parser(HTMLParser):
    def __init__(self):
        super().__init__()
        self.tree = TreeBuilder()

    def handle_starttag(self, tag, attrs):
        self.tree.start(tag, {name: (value or "").strip() for name, value in attrs})
        if tag in _VOID:
            self.tree.end(tag)

    def handle_endtag(self, tag):
        self.tree.end(tag)

    def handle_data(self, data):
        self.tree.data(data)


def text_of(node):
    return " ".join("".join(node.itertext()).split())


class Page:
    """Paths are ElementTree's, and are looked for anywhere in the page."""

    def __init__(self, path):
        parser = _Parser()
        parser.feed(Path(path).read_text("utf-8"))
        self.root = parser.tree.close()
        self.headline = self.text("h1")
        self.findings = self.texts("ul[@class='findings']/li")
        self.cautions = self.texts("ul[@id='cautions']/li")

    def texts(self, path):
        return [text_of(node) for node in self.root.iterfind(f".//{path}")]

    def text(self, path):
        return " ".join(self.texts(path))

    @property
    def index(self):
        return json.loads(self.root.find(".//script[@id='index']").text)

    @property
    def tables(self):
        """By name, each as it is on a screen: a dictionary from header to cell for each row."""
        found = {}
        for node in self.root.iterfind(".//*[@id]"):
            if node.get("id").startswith("table-"):
                header, *rows = ([*map(text_of, row)] for row in node.find(".//table").iter("tr"))
                name = node.get("id").removeprefix("table-")
                found[name] = [dict(zip(header, row, strict=True)) for row in rows]
        return found
