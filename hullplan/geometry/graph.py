"""A rustworkx graph whose nodes are addressed by hashable keys instead of indexes."""

from collections.abc import Hashable, Iterable
from typing import Any, Generic, TypeVar

import rustworkx

NodeKey = TypeVar("NodeKey", bound=Hashable)


class KeyedGraph(Generic[NodeKey]):
    """A weighted graph. Results list nodes and edges in the order in which they were added.

    An edge adds any endpoint that is not yet a node. Edges weigh 1 unless given a weight.
    """

    def __init__(
        self,
        nodes: Iterable[NodeKey] = (),
        edges: Iterable[tuple[NodeKey, NodeKey]] = (),
        *,
        directed: bool = False,
    ) -> None:
        self._graph: Any = rustworkx.PyDiGraph() if directed else rustworkx.PyGraph()
        self._keys = list(dict.fromkeys(nodes))
        self._indexes = dict(zip(self._keys, self._graph.add_nodes_from(self._keys), strict=True))
        self.add_edges(edges)

    def __contains__(self, node: NodeKey) -> bool:
        return node in self._indexes

    def add_edges(self, edges: Iterable[tuple[NodeKey, NodeKey]]) -> None:
        self.add_weighted_edges((source, target, 1.0) for source, target in edges)

    def add_weighted_edges(self, edges: Iterable[tuple[NodeKey, NodeKey, float]]) -> None:
        self._graph.add_edges_from(
            [(self._ensure_node(a), self._ensure_node(b), weight) for a, b, weight in edges]
        )

    def set_edge_weight(self, source: NodeKey, target: NodeKey, weight: float) -> None:
        self._graph.update_edge(self._indexes[source], self._indexes[target], weight)

    def get_neighbours(self, node: NodeKey) -> list[NodeKey]:
        return self._get_keys(sorted(self._graph.neighbors(self._indexes[node])))

    def find_components(self, without: Iterable[NodeKey] = ()) -> list[list[NodeKey]]:
        """Return the connected components of an undirected graph, less the nodes `without`."""
        graph = self._graph.copy()
        graph.remove_nodes_from([self._indexes[node] for node in without])
        components = sorted(map(sorted, rustworkx.connected_components(graph)))
        return [self._get_keys(component) for component in components]

    def label_components(self) -> dict[NodeKey, int]:
        """Return the index of each node's connected component."""
        return {node: i for i, nodes in enumerate(self.find_components()) for node in nodes}

    def find_reachable_nodes(self, source: NodeKey) -> list[NodeKey]:
        """Return `source` and every node that a path from it reaches."""
        layers = rustworkx.bfs_layers(self._graph, [self._indexes[source]])
        return self._get_keys(sorted(index for layer in layers for index in layer))

    def find_shortest_paths(
        self, source: NodeKey, targets: Iterable[NodeKey]
    ) -> dict[NodeKey, list[NodeKey]]:
        """Return the lightest path to each of `targets`, except `source` and unreachable ones."""
        paths = rustworkx.dijkstra_shortest_paths(
            self._graph, self._indexes[source], weight_fn=float
        )
        indexes = {target: self._indexes[target] for target in targets}
        return {key: self._get_keys(paths[i]) for key, i in indexes.items() if i in paths}

    def compute_distances(
        self, source: NodeKey, target: NodeKey | None = None
    ) -> dict[NodeKey, float]:
        """Return the path weight to each other reachable node, or only to `target`."""
        goal = None if target is None else self._indexes[target]
        lengths = rustworkx.dijkstra_shortest_path_lengths(
            self._graph, self._indexes[source], float, goal
        )
        return {self._keys[index]: length for index, length in sorted(lengths.items())}

    def find_minimum_spanning_edges(self) -> list[tuple[NodeKey, NodeKey]]:
        """Return the edges of a minimum spanning forest, lightest first."""
        edges = rustworkx.minimum_spanning_edges(self._graph, float)
        return [(self._keys[a], self._keys[b]) for a, b, _ in edges]

    def find_articulation_points(self) -> list[NodeKey]:
        """Return the nodes whose removal would split their component."""
        return self._get_keys(sorted(rustworkx.articulation_points(self._graph)))

    def is_connected(self) -> bool:
        """Return whether every node can reach every other, following any edge directions."""
        if isinstance(self._graph, rustworkx.PyDiGraph):
            return rustworkx.is_strongly_connected(self._graph)
        return rustworkx.is_connected(self._graph)

    def is_planar(self) -> bool:
        return rustworkx.is_planar(self._graph)

    def _ensure_node(self, node: NodeKey) -> int:
        if node not in self._indexes:
            self._indexes[node] = self._graph.add_node(node)
            self._keys.append(node)
        return self._indexes[node]

    def _get_keys(self, indexes: Iterable[int]) -> list[NodeKey]:
        return [self._keys[index] for index in indexes]
