import io

import networkx as nx
import pytest

from keeneye.errors import SettingError
from keeneye.plots.matches import graph_match


def test_partners_share_a_colour_and_names_stay_text():
    g, h = nx.path_graph([r"$\nonsense$", "b"]), nx.path_graph(3)
    figure = graph_match(g, h, dict(zip(g, [2, 1], strict=True)))
    ours, theirs = (axes.collections[-1].get_facecolor().tolist() for axes in figure.axes)
    assert ours == theirs[:0:-1] and theirs[0] not in ours
    figure.savefig(io.BytesIO(), format="raw")
    with pytest.raises(SettingError, match="first graph"):
        graph_match(g, h, {0: "b"})
