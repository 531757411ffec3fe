"""Assembly of a facility's Programme, with its hazards, names and referee's passages."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from hullplan.model.brief import Brief
from hullplan.model.facility import Facility, Sector, SectorExit, SectorLink, TramLine
from hullplan.model.marks import KeyPassage
from hullplan.model.programme import Programme
from hullplan.model.text import format_count
from hullplan.rules.facility.connection_maps import select_connection_maps
from hullplan.rules.facility.drop import SectorDie, drop_dice
from hullplan.rules.facility.exits import create_entrances, create_exits
from hullplan.rules.facility.hazards import roll_sector_hazards
from hullplan.rules.facility.links import (
    SectorLinkBuilder,
    extend_elevators,
    roll_anomalies,
    roll_clearances,
    select_links,
)
from hullplan.rules.facility.options import normalize_facility_brief
from hullplan.rules.facility.tables import FacilityRoller, get_sector_row, load_facility_catalogue
from hullplan.rules.facility.trams import (
    TramRoute,
    apply_tram_state,
    build_line_passage,
    join_tram_lines,
)

_TERMS_HEADING = "Terms"  # of the passage that explains the wording of hazards


def build_facility_passages(
    sectors: list[Sector], links: list[SectorLinkBuilder], lines: dict[str, TramRoute]
) -> tuple[KeyPassage, ...]:
    """Return the referee's text for each sector and link, then the general notes that apply."""
    texts = load_facility_catalogue().texts
    notes = {"Hazards": "hazards", _TERMS_HEADING: "terms"}
    if any(link.clearances for link in links):
        notes["Clearance"] = "clearance"
    if any(link.kind == "tramway" for link in links):
        notes["Trams"] = "trams"
    return (
        *map(build_sector_passage, sectors),
        *map(
            _build_link_passage,
            sorted(links, key=lambda link: [endpoint.number for endpoint in link.endpoints]),
        ),
        *(build_line_passage(letter, route, links) for letter, route in lines.items()),
        *(
            KeyPassage(section="Running the facility", heading=heading, text=texts[key])
            for heading, key in sorted(notes.items())
        ),
    )


def build_sector_passage(sector: Sector, *, with_hazards: bool = True) -> KeyPassage:
    sentences = [sector.text or get_sector_row(sector.row).text]
    if sector.secret:
        sentences.append(f"The staff directory calls it {sector.public_name}.")
    if with_hazards:
        hazards = [f"{hazard.name}. {hazard.text}" for hazard in sector.hazards]
        sentences += [f"Hazard: {text}" for text in hazards or ["None apparent."]]
    heading = f"{sector.number:02} {sector.name}"
    return KeyPassage(section="Sectors", heading=heading, text=" ".join(sentences))


def remove_hazard_passages(
    passages: Iterable[KeyPassage], sectors: Iterable[Sector]
) -> tuple[KeyPassage, ...]:
    """Return `passages` without the hazards of `sectors` and the explanation of their wording."""
    rebuilt = (build_sector_passage(sector, with_hazards=False) for sector in sectors)
    replacements = {(passage.section, passage.heading): passage for passage in rebuilt}
    return tuple(
        replacements.get((passage.section, passage.heading), passage)
        for passage in passages
        if passage.heading != _TERMS_HEADING
    )


def _build_link_passage(link: SectorLinkBuilder) -> KeyPassage:
    texts = load_facility_catalogue().texts
    if link.style == "entrance":
        sentences = [f"An elevator comes down from the surface to {link.endpoints[0].title}."]
    else:
        sentences = [
            f"Anomalous. {link.text}" if link.kind == "anomaly" else link.text or texts[link.style]
        ]
    if link.style == "zipline":
        sentences.append(f"It starts at {link.endpoints[0].title}.")
    if link.cavern:
        sentences.append(texts["through-cavern"])
    if link.blocked_by:
        sentences.append(texts[link.blocked_by])
        if not link.level_id:
            sentences.append(f"That is at the platform in {link.endpoints[0].title}.")
    if link.line:
        sentences.append(f"It is part of Line {link.line}.")
    if link.level_id:
        sentences.append(f"Its map is {link.level_id}.")
    sentences += [
        f"The checkpoint at Sector {number:02} needs clearance {level}."
        for number, level in link.clearances.items()
    ]
    return KeyPassage(
        section="Connections", heading=f"{link.title} {link.name}", text=" ".join(sentences)
    )


def roll_facility(brief: Brief, dice_file: Path | None = None) -> tuple[Brief, Programme]:
    """Return the normalized `brief`, which includes any dice of `dice_file`, and its programme."""
    brief = normalize_facility_brief(brief, dice_file)
    roller = FacilityRoller(brief.seed)
    sector_dice, sheet = drop_dice(brief, roller)
    link_builders = extend_elevators(sector_dice, select_links(sector_dice, roller), roller)
    roll_anomalies(sector_dice, link_builders, roller)
    if brief.trams:
        apply_tram_state(link_builders, brief.trams, roller)
    roll_clearances(link_builders, sheet, roller)
    lines = join_tram_lines(link_builders, roller)
    # Moved dice, which have a `sheet`, may no longer link a pair that was selected before.
    select_connection_maps(link_builders, brief.connection_maps, roller, is_strict=not brief.sheet)
    link_builders = [*create_entrances(sector_dice, sheet, roller), *link_builders]

    links = []
    exits: dict[int, list[SectorExit]] = {sector.number: [] for sector in sector_dice}
    for number, builder in enumerate(link_builders, 1):
        link_exits = create_exits(builder, link_id := f"link-{number:02}")
        for endpoint, link_exit in zip(builder.endpoints, link_exits, strict=True):
            exits[endpoint.number].append(link_exit)
        links.append(
            SectorLink(
                id=link_id,
                name=builder.name,
                kind=builder.kind,
                style=builder.style,
                exits=tuple(link_exit.id for link_exit in link_exits),
                cavern=builder.cavern,
                blocked_by=builder.blocked_by,
                shaft=builder.shaft_x,
                level_id=builder.level_id,
            )
        )
    names = _number_duplicates([sector.table_row.result for sector in sector_dice])
    sectors = [
        Sector(
            id=f"sector-{sector.number:02}",
            number=sector.number,
            row=sector.row,
            name=name,
            public_name=public_name,
            hazards=roll_sector_hazards(sector, brief, roller),
            exits=tuple(exits[sector.number]),
            die=sector.die,
            text="" if sector.table_row == get_sector_row(sector.row) else sector.table_row.text,
            secret=get_sector_row(sector.row).secret,
        )
        for sector, name, public_name in zip(
            sector_dice, names, _choose_public_names(sector_dice, roller), strict=True
        )
    ]
    tram_lines = tuple(
        TramLine(letter=letter, sector_ids=tuple(sectors[s.number - 1].id for s in route))
        for letter, route in lines.items()
    )
    size = format_count(len(sectors), "sector")
    return brief, Programme(
        kind="facility",
        name=brief.name or _generate_facility_name(roller),
        form="section",
        facts=("Underground facility", size),
        public_facts=("Underground facility", size),
        use="science",
        world="underground",
        vents=True,
        basement=False,
        zones={},
        suites=(),
        facility=Facility(
            sectors=tuple(sectors), links=tuple(links), sheet=sheet, tram_lines=tram_lines
        ),
        passages=build_facility_passages(sectors, link_builders, lines),
        log=tuple(roller.log),
    )


def _choose_public_names(sector_dice: list[SectorDie], roller: FacilityRoller) -> list[str]:
    """Return each sector's directory name. A secret sector's is random, so it reveals nothing."""
    cover_names = roller.create_rng("Covers").sample(
        load_facility_catalogue().covers, len(load_facility_catalogue().covers)
    ) * len(sector_dice)
    rows = [sector.table_row for sector in sector_dice]
    return _number_duplicates([cover_names.pop() if row.secret else row.result for row in rows])


def _number_duplicates(names: list[str]) -> list[str]:
    """Return `names` with a number appended to each that occurs more than once (F4)."""
    totals = Counter(names)
    return [
        f"{name} {names[: index + 1].count(name)}" if totals[name] > 1 else name
        for index, name in enumerate(names)
    ]


def _generate_facility_name(roller: FacilityRoller) -> str:
    rng = roller.create_rng("Name")
    pattern = rng.choice(load_facility_catalogue().name_patterns)
    return pattern.format(
        word=rng.choice(load_facility_catalogue().name_words), number=rng.randint(2, 19)
    )
