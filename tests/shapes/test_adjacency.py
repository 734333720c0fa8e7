import io

import networkx as nx
import numpy as np
import pytest
from PIL import Image, ImageDraw
from skimage.graph import RAG
from skimage.measure import regionprops

from keeneye import graphs
from keeneye.errors import SettingError
from keeneye.shapes.adjacency import region_graph


def house(roof="firebrick"):
    picture = Image.new("RGB", (120, 120), "white")
    draw = ImageDraw.Draw(picture)
    draw.rectangle((30, 55, 90, 100), "gold")
    draw.polygon([(25, 55), (60, 20), (95, 55)], roof)
    draw.rectangle((50, 72, 70, 100), "navy")
    return picture


def test_a_label_image_agrees_with_scikit_image():
    rng = np.random.default_rng(0)
    labels = 1000 * rng.integers(1, 20, (6, 5)).repeat(2, 0).repeat(3, 1)
    rgb = rng.integers(0, 256, (*labels.shape, 3), np.uint8)
    graph = region_graph(rgb, labels)
    assert nx.utils.edges_equal(graph.edges, RAG(labels, connectivity=1).edges)
    for region in regionprops(labels, rgb):
        node, (top, left, bottom, right) = graph.nodes[region.label], region.bbox
        assert node["area"] == region.area and node["box"] == (left, top, right, bottom)
        assert node["centroid"] == pytest.approx(region.centroid[::-1], abs=0.01)
        assert node["color"] == pytest.approx(region.intensity_mean, abs=0.01)
    borders = region_graph(labels=[[0, 0, -1], [0, 5, -1]]).edges(data="border")
    assert sorted(borders) == [(-1, 0, 1), (-1, 5, 1), (0, 5, 2)]


def test_a_model_is_found_turned_scaled_and_compressed():
    scene, saved = Image.new("RGB", (330, 200), "white"), io.BytesIO()
    scene.paste(house("green"), (0, 40))
    scene.paste(house().rotate(30, Image.BICUBIC, fillcolor="white").resize((190, 190)), (130, 0))
    scene.save(saved, "JPEG", quality=85)
    model, graph = region_graph(house(), background=False), region_graph(saved.getvalue())
    assert len(model) == 3
    (place,) = graphs.locate(model, graph)
    assert all(graph.nodes[region]["centroid"][0] > 130 for region in place.values())
    assert len(graphs.locate(model, graph, values=())) > 1


def test_a_misspelt_value_is_not_ignored():
    model = nx.Graph()
    model.add_node("door", colour=(0, 0, 128))
    with pytest.raises(SettingError, match=r"'colour'.*'color'"):
        graphs.locate(model, region_graph(house()))


def test_a_tiny_picture_is_one_region():
    assert len(region_graph(np.zeros((1, 1), np.uint8))) == 1


@pytest.mark.parametrize(
    "given", [{}, {"labels": np.zeros((3, 3))}, {"picture": house(), "labels": [[1]]}]
)
def test_bad_input_is_refused(given):
    with pytest.raises(SettingError, match="label"):
        region_graph(**given)
