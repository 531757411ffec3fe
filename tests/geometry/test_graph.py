"""KeyedGraph returns keys, in insertion order."""

import itertools

from hullplan.geometry.graph import KeyedGraph


def test_components_keep_insertion_order():
    graph = KeyedGraph("dcba", [("a", "d"), ("b", "e")])

    assert graph.find_components() == [["d", "a"], ["c"], ["b", "e"]]
    assert graph.find_reachable_nodes("a") == ["d", "a"]
    assert graph.get_neighbours("e") == ["b"]
    assert "e" in graph
    assert not graph.is_connected()


def test_paths_follow_weights():
    graph = KeyedGraph("abcd")
    graph.add_weighted_edges([("a", "b", 1), ("b", "c", 2), ("a", "c", 5)])

    assert graph.find_shortest_paths("a", "cd") == {"c": ["a", "b", "c"]}
    assert graph.compute_distances("a") == {"b": 1, "c": 3}
    assert graph.compute_distances("a", "c") == {"c": 3}
    assert graph.find_minimum_spanning_edges() == [("a", "b"), ("b", "c")]


def test_directed_edges_are_one_way():
    graph = KeyedGraph(edges=[("a", "b"), ("b", "c")], directed=True)

    assert graph.find_reachable_nodes("b") == ["b", "c"]
    assert not graph.is_connected()
    graph.add_edges([("c", "a")])
    assert graph.is_connected()


def test_articulation_points_split_a_component():
    graph = KeyedGraph(edges=["ab", "bc", "ca", "cd"])

    assert graph.find_articulation_points() == ["c"]


def test_complete_graph_is_planar_only_up_to_four_nodes():
    assert KeyedGraph(edges=itertools.combinations(range(4), 2)).is_planar()
    assert not KeyedGraph(edges=itertools.combinations(range(5), 2)).is_planar()
