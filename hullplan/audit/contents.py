"""Check room numbers, furniture, and the `with` and `without` options."""

from collections.abc import Iterator, Sequence

from hullplan.audit.site_index import LevelGeometry, SiteIndex, Violation, apply_per_level
from hullplan.model import labels
from hullplan.model.site import Space


def find_room_number_faults(site_index: SiteIndex) -> Iterator[Violation]:
    spaces_by_number: dict[int, tuple[LevelGeometry, Space]] = {}
    for plan in site_index.levels:
        for space in plan.level.spaces:
            if space.key is None:
                if space.kind == "room" or space.purpose == "pad":
                    yield plan.create_violation(
                        f"{labels.format_entity(space)} has no number", space.id
                    )
            elif space.key in spaces_by_number:
                other_plan, other = spaces_by_number[space.key]
                duplicate_label = f"{labels.format_entity(other)} on {other_plan.level.id}"
                yield plan.create_violation(
                    f"{labels.format_entity(space)} has the same number as {duplicate_label}",
                    space.id,
                    other.id,
                )
            else:
                spaces_by_number[space.key] = plan, space


@apply_per_level
def find_unfurnished_rooms(plan: LevelGeometry) -> Iterator[Violation]:
    furnished_ids = {prop.space for prop in plan.level.props}
    for room in plan.rooms:
        if room.id not in furnished_ids:
            yield Violation(f"{labels.format_entity(room)} has no furniture", room.id)


def find_unmet_count_constraints(
    site_index: SiteIndex, sector_rows: Sequence[int] = ()
) -> Iterator[Violation]:
    """Yield a fault for each missing item of `with` and each present item of `without`."""
    spaces = [space for level in site_index.site.levels for space in level.spaces]
    for constraint in site_index.programme.count_constraints:
        count = sum(space.purpose in constraint.purposes for space in spaces)
        count += sector_rows.count(constraint.sector_row)
        if count < constraint.min_count:
            expected = f"{constraint.min_count} of {constraint.name}"
            yield Violation(
                f'"with" requires {expected}, but the site has {count}', constraint.name
            )
        elif count and not constraint.min_count:
            yield Violation(
                f'"without" excludes {constraint.name}, but the site has {count}', constraint.name
            )
