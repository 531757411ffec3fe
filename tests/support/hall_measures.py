"""The measures that every hall of a new site must meet."""

from hullplan.furnish.halls.survey import MAX_BARE_SIDE, HallSurvey, is_hall

MAX_COVER_DISTANCE = 4


def survey_space(level, space, symbols):
    return HallSurvey(
        space,
        [opening for opening in level.openings if space.id in opening.spaces],
        [c for c in level.connectors if c.space == space.id and c.kind != "vent"],
        [prop for prop in level.props if prop.space == space.id],
        symbols,
    )


def find_hall_faults(level, symbols):
    """Return a (space, measure) pair for each measure that a hall of `level` fails.

    A room whose plan is fixed by a fitting of the layout, such as a tram stop, is exempt. One
    that is more than half blocked by furniture, such as a reactor room, needs no loop.
    """
    faults = []
    exempt_ids = {prop.space for prop in level.props if prop.source == "layout"}
    for space in (s for s in level.spaces if is_hall(s) and s.id not in exempt_ids):
        survey = survey_space(level, space, symbols)
        is_filled = 2 * (survey.interior_mask & ~survey.solid_mask).bit_count() < (
            survey.interior_mask.bit_count()
        )
        results = {
            "bare floor": survey.measure_bare_side() <= MAX_BARE_SIDE,
            "cover": survey.measure_cover_distance() <= MAX_COVER_DISTANCE,
            "focal point": survey.has_focal_point(),
            "lines of attack": survey.count_loops() >= 1 or is_filled,
        }
        faults += [(space, measure) for measure, is_met in results.items() if not is_met]
    return faults
