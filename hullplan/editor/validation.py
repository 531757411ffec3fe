"""Validation of an edited site, and waiving of the advisory rules that the edit breaks."""

from collections import Counter
from collections.abc import Callable, Mapping
from functools import cached_property

from msgspec.structs import replace

from hullplan.audit import Fault, check, list_advisory_rules, structure_faults
from hullplan.editor.removals import remove_excess_contents
from hullplan.model.errors import InputError
from hullplan.model.site import Site
from hullplan.model.symbol import Symbol
from hullplan.model.view import find_hidden_spaces

_FIX_BY_RULE = {
    "reach": "Add another entrance first, or keep the route clear.",
    "overlap": "Choose another position.",
    "doors": "Choose another wall.",
}


class EditValidator:
    """Compares the faults of edited sites with those of the original site, `before`."""

    def __init__(
        self,
        before: Site,
        symbols: Mapping[str, Symbol],
        refresh_site: Callable[[Site], Site] | None,
    ) -> None:
        self.before, self.symbols, self.refresh_site = before, symbols, refresh_site

    @cached_property
    def old_faults(self) -> list[Fault]:
        return check(self.before, self.symbols)

    def validate_site(self, site: Site) -> Site:
        """Return `site` with its play aids and waivers updated.

        Raise InputError for a new non-advisory fault.
        """
        if structural_faults := structure_faults(site, self.symbols):
            raise _create_fault_error(structural_faults)
        site = replace(self.refresh_site(site) if self.refresh_site else site, waived=())
        site = remove_excess_contents(site)
        faults = check(site, self.symbols)
        advisory_rules = set(list_advisory_rules(site))
        waived = advisory_rules & set(self.before.waived) & {fault.rule for fault in faults}
        new_faults = self._select_new_faults([f for f in faults if f.rule not in waived])
        if blocking_faults := [fault for fault in new_faults if fault.rule not in advisory_rules]:
            raise _create_fault_error(blocking_faults)
        if _is_fully_hidden(site) and not _is_fully_hidden(self.before):
            problem = "that would leave nothing on the players' map"
            raise InputError(problem, "Keep one entrance that is not secret.")
        return replace(site, waived=tuple(sorted(waived | {fault.rule for fault in new_faults})))

    def _select_new_faults(self, faults: list[Fault]) -> list[Fault]:
        """Return the `faults` that no fault of the original site with their identity matches."""
        if not faults:
            return []
        unmatched_counts = Counter(fault.identity for fault in self.old_faults)
        new_faults = []
        # Unchanged faults are matched first, so that an error quotes one that the edit caused.
        for fault in sorted(faults, key=lambda fault: fault not in self.old_faults):
            if unmatched_counts[fault.identity]:
                unmatched_counts[fault.identity] -= 1
            else:
                new_faults.append(fault)
        return new_faults


def _is_fully_hidden(site: Site) -> bool:
    floors = (level for level in site.levels if level.kind == "floor")
    indoor_ids = (space.id for floor in floors for space in floor.spaces if space.kind != "outdoor")
    return find_hidden_spaces(site).issuperset(indoor_ids)


def _create_fault_error(faults: list[Fault]) -> InputError:
    suffix = f", and {len(faults) - 1} more like it" if faults[1:] else ""
    problem = f"that would break the site: {faults[0].message}{suffix}"
    return InputError(problem, _FIX_BY_RULE.get(faults[0].rule, ""))
