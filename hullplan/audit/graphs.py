"""Connected components and cycles of graphs that are given as edge lists."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from typing import TypeVar

import rustworkx

Node = TypeVar("Node", bound=Hashable)


def label_components(nodes: Iterable[Node], edges: Iterable[tuple[Node, Node]]) -> dict[Node, int]:
    """Return the index of the connected component of each node."""
    names = list(dict.fromkeys(nodes))
    index = {name: number for number, name in enumerate(names)}
    graph: rustworkx.PyGraph[Node, None] = rustworkx.PyGraph()
    graph.add_nodes_from(names)
    graph.add_edges_from_no_data([(index[a], index[b]) for a, b in edges])
    components = sorted(map(sorted, rustworkx.connected_components(graph)))
    return {
        names[node]: number for number, component in enumerate(components) for node in component
    }


def compute_cycle_rank(edges: Sequence[tuple[Node, Node]]) -> int:
    """Return the number of edges that can be removed without disconnecting any nodes."""
    component_ids = label_components((node for edge in edges for node in edge), edges)
    return len(edges) - len(component_ids) + len(set(component_ids.values()))


def find_disconnected_nodes(nodes: list[Node], component_ids: list[int]) -> list[Node]:
    """Return the `nodes` outside the largest connected component."""
    largest_ids = [component for component, _ in Counter(component_ids).most_common(1)]
    return [
        node
        for node, component in zip(nodes, component_ids, strict=True)
        if component not in largest_ids
    ]
