"""Audit a facility's section without generating its battle maps."""

import random

from hullplan.layout.section import lay_out_section
from hullplan.model.brief import Brief
from hullplan.model.constraints import Die
from hullplan.rules.facility import roll_facility
from tests.support.broken_sites import audit_section_layout

REQUESTED_SECTORS = ((), (), ("public-front",), ("reactors", "large-scale-containment", "artefact"))


def create_worst_case_dice(index: int, count: int) -> tuple[Die, ...]:
    """Return `count` dice in a row, column, diagonal, grid or two clusters, selected by `index`."""
    rng = random.Random(index)
    positions = (
        [(step, 0.0) for step in range(count)],
        [(0.0, step) for step in range(count)],
        [(step, step * 0.9) for step in range(count)],
        [(step % 4, step // 4) for step in range(count)],
        [
            (step % 2 * 20 + rng.gauss(0, 1), step % 2 * 25 + rng.gauss(0, 1))
            for step in range(count)
        ],
    )[index % 5]
    side_counts = rng.choices((4, 6, 8, 10, 12, 20), k=count)
    return tuple(
        Die(sides=sides, face=rng.randint(1, sides), x=x, y=y)
        for sides, (x, y) in zip(side_counts, positions, strict=True)
    )


def build_section_brief(seed_prefix: str, index: int) -> Brief:
    seed, requested_sectors = f"{seed_prefix}-{index}", REQUESTED_SECTORS[index // 8 % 4]
    if index % 8 == 7:
        return Brief(
            seed=seed,
            with_=requested_sectors,
            drop=create_worst_case_dice(index // 8, 2 + index // 8 % 13),
        )
    return Brief(
        seed=seed, with_=requested_sectors, sets=(2, 1, 2, 3, 2, 4, 5 + index // 8 % 2)[index % 8]
    )


def audit_section(brief: Brief) -> list[str]:
    programme = roll_facility(brief)[1]
    assert programme.facility
    section = lay_out_section(programme, brief.seed)
    return audit_section_layout(programme.facility, section)


def find_section_faults(seed_prefix: str, index: int) -> list[str]:
    return audit_section(build_section_brief(seed_prefix, index))
