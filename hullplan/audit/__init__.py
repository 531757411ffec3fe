"""Validate a site from its geometry, independently of the code that generated it."""

from collections import ChainMap
from collections.abc import Mapping
from typing import Any

from hullplan.audit.rule_tables import AUDITS_BY_KIND
from hullplan.audit.site_index import SiteIndex
from hullplan.audit.structure import find_structure_faults
from hullplan.model.base import FrozenStruct
from hullplan.model.site import Site
from hullplan.model.symbol import Symbol

__all__ = ["Fault", "check", "list_advisory_rules", "structure_faults"]


class Fault(FrozenStruct, frozen=True):
    """One violation of one rule.

    `entity_ids` names what it concerns: the level, if any, and then spaces, openings, connectors,
    props, marks or programme entries. It is empty for the whole site and for structure faults.
    """

    rule: str
    message: str
    entity_ids: tuple[str, ...] = ()

    @property
    def identity(self) -> tuple[str, tuple[str, ...]]:
        """The rule and ids, which do not change with names, numbers or wording."""
        return self.rule, self.entity_ids

    def __str__(self) -> str:
        return f"{self.rule}: {self.message}"


def _merge_symbols(site: Site, symbols: Mapping[str, Symbol]) -> Mapping[str, Symbol]:
    """Return `site.symbols` over `symbols`, which may resolve names that it does not list."""
    base_symbols: Any = symbols
    return ChainMap(site.symbols, base_symbols)


def structure_faults(site: Site, symbols: Mapping[str, Symbol]) -> list[Fault]:
    """Return the faults that make `site` unsafe to draw or measure.

    `site.symbols` is added to `symbols`.
    """
    return [
        Fault("structure", message)
        for message in find_structure_faults(site, _merge_symbols(site, symbols))
    ]


def check(site: Site, symbols: Mapping[str, Symbol]) -> list[Fault]:
    """Return every violation of a rule that is not waived.

    If the structure is invalid, return only the structure faults.
    """
    if faults := structure_faults(site, symbols):
        return faults
    site_index = SiteIndex(site, _merge_symbols(site, symbols))
    return [
        Fault(name, violation.message, violation.entity_ids)
        for name, rule in AUDITS_BY_KIND[site.programme.kind].rules.items()
        if rule.applies_to(site) and not (rule.advisory and name in site.waived)
        for violation in rule.find_violations(site_index)
    ]


def list_advisory_rules(site: Site) -> list[str]:
    """Return the names of the rules that an edit of `site` may waive."""
    rules = AUDITS_BY_KIND[site.programme.kind].rules
    return [name for name, rule in rules.items() if rule.advisory]
