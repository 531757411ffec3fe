"""Loading and structural validation of saved sites."""

from pathlib import Path

from hullplan.audit import structure_faults
from hullplan.model.errors import InputError
from hullplan.model.site import Site
from hullplan.pipeline.generation.generator import collect_site_symbols
from hullplan.pipeline.generation.postprocess import remove_damage
from hullplan.storage.site_file import DAMAGED_FILE_FIX, read_site


def validate_structure(site: Site, path: str | Path | None) -> Site:
    """Return `site`, or raise InputError naming `path` if it has a structural fault."""
    faults = structure_faults(site, collect_site_symbols(site))
    if not faults and any(prop.intact_pose for level in site.levels for prop in level.props):
        intact_site = remove_damage(site)  # the handouts draw this version
        faults = structure_faults(intact_site, collect_site_symbols(intact_site))
    if faults:
        raise InputError(f"is damaged: {faults[0].message}", DAMAGED_FILE_FIX, path)
    return site


def load(path: str | Path) -> Site:
    """Read the site file at `path`. Raise InputError if it is structurally invalid."""
    return validate_structure(read_site(Path(path)), path)
