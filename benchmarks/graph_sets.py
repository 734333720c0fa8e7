"""Readers for the Solnon (LAD), DIMACS and IAM Letter (GXL) files."""

import csv
import tarfile
from pathlib import Path
from xml.etree import ElementTree

import networkx as nx


def unpacked(archive: Path) -> dict[str, str]:
    with tarfile.open(archive) as tar:
        files = ((member.name, tar.extractfile(member)) for member in tar)
        return {name.removeprefix("./"): file.read().decode() for name, file in files if file}


def rows(path: Path) -> list[dict[str, str]]:
    return list(csv.DictReader(path.read_text().splitlines()))


def from_lad(text: str) -> nx.Graph:
    count, *lines = text.strip().splitlines()
    graph = nx.empty_graph(int(count))
    graph.add_edges_from((u, int(v)) for u, line in enumerate(lines) for v in line.split()[1:])
    return graph


def from_dimacs(text: str) -> nx.Graph:
    edges = (line.split()[1:] for line in text.splitlines() if line.startswith("e"))
    return nx.Graph((int(u), int(v)) for u, v in edges)


def from_gxl(text: str) -> nx.Graph:
    root, graph = ElementTree.fromstring(text), nx.Graph()
    for node in root.iter("node"):
        graph.add_node(node.get("id"), xy=[float(x.text or "") for x in node.iter("float")])
    graph.add_edges_from((edge.get("from"), edge.get("to")) for edge in root.iter("edge"))
    return graph


def letters(files: dict[str, str], level: str, part: str) -> tuple[list[nx.Graph], list[str]]:
    entries = list(ElementTree.fromstring(files[f"Letter/{level}/{part}.cxl"]).iter("print"))
    graphs = [from_gxl(files[f"Letter/{level}/{entry.get('file')}"]) for entry in entries]
    return graphs, [entry.attrib["class"] for entry in entries]
