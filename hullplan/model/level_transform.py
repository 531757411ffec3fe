"""Transform every point of a level."""

from collections.abc import Callable

from msgspec.structs import replace

from hullplan.geometry.paths import END_SUBPATH, PathStep
from hullplan.geometry.points import Point, Ring
from hullplan.model.floor_features import transform_features
from hullplan.model.site import HullShell, Level, Prop, Space
from hullplan.model.symbol import SymbolPart


def transform_level(
    level: Level, frame: tuple[int, int], transform: Callable[[Point], Point]
) -> Level:
    """Return `level` with the size `frame` and with `transform` applied to every point."""

    def transform_ring(points: Ring) -> Ring:
        return tuple(map(transform, points))

    def transform_step(numbers: PathStep) -> PathStep:
        if numbers == END_SUBPATH:
            return numbers
        return tuple(
            n for point in zip(numbers[::2], numbers[1::2], strict=True) for n in transform(point)
        )

    def transform_parts(parts: tuple[SymbolPart, ...]) -> tuple[SymbolPart, ...]:
        return tuple(SymbolPart(part.role, tuple(map(transform_step, part.path))) for part in parts)

    def transform_space(space: Space) -> Space:
        return replace(
            space,
            outline=transform_ring(space.outline),
            zones=tuple(map(transform_ring, space.zones)),
            features=transform_features(space.features, transform),
            compartments=tuple(
                replace(c, outline=transform_ring(c.outline)) for c in space.compartments
            ),
        )

    def transform_prop(prop: Prop) -> Prop:
        intact_pose = prop.intact_pose and replace(
            prop.intact_pose, position=transform(prop.intact_pose.position)
        )
        return replace(prop, position=transform(prop.position), intact_pose=intact_pose)

    return replace(
        level,
        frame=frame,
        hull=tuple(
            HullShell(outline=transform_ring(s.outline), holes=tuple(map(transform_ring, s.holes)))
            for s in level.hull
        ),
        spaces=tuple(map(transform_space, level.spaces)),
        partitions=tuple(
            replace(p, endpoints=transform_ring(p.endpoints)) for p in level.partitions
        ),
        openings=tuple(replace(o, endpoints=transform_ring(o.endpoints)) for o in level.openings),
        connectors=tuple(
            replace(connector, position=transform(connector.position))
            for connector in level.connectors
        ),
        runs=tuple(replace(run, points=transform_ring(run.points)) for run in level.runs),
        props=tuple(map(transform_prop, level.props)),
        marks=tuple(replace(mark, position=transform(mark.position)) for mark in level.marks),
        outboard=transform_parts(level.outboard),
        inboard=transform_parts(level.inboard),
    )
